"""Shares of real shuffle files, however they are joined and cut, hold each row once."""

import pickle
import random

import polars as pl
import pytest

from benchmarks.cluster_scale import dispatch, simulate
from warre.core.context import Counters, MemoryBudget, TaskContext
from warre.core.scratch_budget import ScratchBudget
from warre.exec.cluster import shuffle_index
from warre.exec.cluster.fetching import Loss, LostPage
from warre.exec.cluster.scratch import Scratch
from warre.exec.cluster.shuffle_files import ShuffleFile
from warre.exec.cluster.shuffle_index import ShuffleIndex
from warre.exec.shuffle.shares import joined

SCHEMA = pl.Schema({"partition": pl.Int64, "id": pl.Int64})
PARTITIONS = 12


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(shuffle_index, "_RUNS_IN_A_PAGE", 7)
    monkeypatch.setattr(shuffle_index, "_MOST_RUNS_SENT", 3)


class Shuffle:
    """`tasks` has, for each task and each of its runs, the count of rows by partition."""

    def __init__(self, path, tasks):
        self.path, self.folder, self.tasks = path, Scratch(str(path)), tasks
        self.rows = {}
        files = map(self.write, range(len(tasks)))
        self.index = ShuffleIndex(PARTITIONS, files, self.folder, self.restore)
        self.partitions = self.index.partitions()

    def write(self, task):
        file = ShuffleFile(self.folder, task, Counters(), ScratchBudget())
        for run, counts in enumerate(self.tasks[task]):
            first = (task * 10 + run) * 10_000
            rows = {at: [(at, first + n) for n in range(count)] for at, count in counts.items()}
            self.rows[task, run] = [row for own in rows.values() for row in own]
            file.keep_partitions({at: pl.DataFrame(rows[at], SCHEMA, orient="row") for at in rows})
        file.close()
        return file.summary(SCHEMA)

    def restore(self, loss):
        assert self.index.replace_file(loss.task, self.write(loss.task))

    def expected(self, partitions):
        return sorted(row for rows in self.rows.values() for row in rows if row[0] in partitions)

    def on_worker(self, share, memory=1 << 30):
        sent = pickle.loads(pickle.dumps(share.for_worker()))
        blocks = sent.fetched(self.folder, TaskContext(MemoryBudget(memory), memory, self.path))
        return blocks.lazy().collect().rows()


def random_tasks(rng):
    def run():
        return {
            at: rng.randint(1, 9) for at in rng.sample(range(PARTITIONS - 1), rng.randint(1, 6))
        }

    return [[run() for _ in range(rng.randint(0, 3))] for _ in range(12)]


@pytest.mark.parametrize("seed", range(5))
def test_any_partitions_cut_to_any_size(tmp_path, seed):
    rng = random.Random(seed)
    shuffle = Shuffle(tmp_path, random_tasks(rng))
    for first, stop in [(0, PARTITIONS), (3, 4), (11, 12), sorted(rng.sample(range(12), 2))]:
        share, expected = (
            joined(shuffle.partitions[first:stop]),
            shuffle.expected(range(first, stop)),
        )
        assert share.rows == len(expected)
        assert sorted(row for frame in share.frames() for row in frame.rows()) == expected
        parts, memory = share.cut(rng.choice([100, 400, 2000])), rng.choice([1, 1 << 30])
        assert sorted(row for part in parts for row in shuffle.on_worker(part, memory)) == expected
        assert sum(part.size for part in parts) == share.size


def test_a_partition_keeps_the_order_of_its_tasks(tmp_path):
    shuffle = Shuffle(tmp_path, random_tasks(random.Random(0)))
    parts = shuffle.partitions[2].cut(100)
    assert [row for part in parts for row in shuffle.on_worker(part)] == shuffle.expected([2])


def test_a_hot_key_from_a_few_tasks_is_cut_evenly(tmp_path):
    even = dict.fromkeys(range(PARTITIONS), 5)
    shuffle = Shuffle(tmp_path, [[even]] * 16 + [[even | {4: 1000}] * 2] * 2)
    hot = shuffle.partitions[4]
    heights = [len(shuffle.on_worker(part)) for part in hot.cut(int(hot.size * 0.3))]
    assert heights == [1080, 1000, 1000, 1000]


def test_what_is_lost_is_found_and_replaced(tmp_path):
    shuffle = Shuffle(tmp_path, [[{0: 2, 5: 3}]] * 10)
    share = shuffle.partitions[5]
    sent = share.for_worker()
    next(tmp_path.glob("shuffle-*-8")).write_bytes(b"")
    (loss,) = sent.losses(shuffle.folder)
    assert loss == Loss(shuffle.index.id, 8, shuffle.index.file_of(8))
    shuffle.restore(loss)
    sent = share.for_worker()
    for page in tmp_path.glob("runs-*"):
        page.unlink()
    for page in sent.losses(shuffle.folder):
        assert isinstance(page, LostPage)
        shuffle.index.forget_page(page.url)
    assert shuffle.on_worker(share) == shuffle.expected([5])


def test_a_rerun_with_other_rows_is_refused(tmp_path):
    shuffle = Shuffle(tmp_path, [[{0: 2, 5: 3}]])
    shuffle.tasks = [[{0: 3, 5: 2}]]
    assert not shuffle.index.replace_file(0, shuffle.write(0))


def test_a_simulated_terabyte_keeps_tasks_and_requests_small(monkeypatch):
    monkeypatch.undo()
    costs, _ = simulate("skewed_join", workers=10, size=1e12)
    assert costs[-1].tasks > 4000
    assert costs[-1].size < 3 * (256 << 20)
    assert max(cost.sent for cost in costs) < 8000


def test_tasks_in_flight_take_no_thread_each():
    seen = dispatch(workers=50)
    assert seen.most_in_flight == 400
    assert seen.most_client_threads < 100
