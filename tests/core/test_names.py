from warre.core.names import UniqueNames, unique_names


def test_a_repeat_does_not_take_the_name_of_a_later_column():
    assert unique_names(["a", "a", "a_2", "a"]) == ["a", "a_3", "a_2", "a_4"]


def test_numbers_may_start_at_one():
    assert unique_names(["a", "a"], first_number=1) == ["a", "a_1"]


def test_names_that_come_one_by_one_never_collide():
    assert list(map(UniqueNames().add, ["a", "a", "a_2"])) == ["a", "a_2", "a_2_2"]
