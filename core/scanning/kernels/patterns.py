"""A backtracking regex engine that runs a compiled program on 64 records at a time.

Each of the 64 records has a lane. Every instruction has a queue of the lanes that wait at it, and
serves them in one tight loop. So an instruction is decoded once for them all, and the CPU overlaps
their work. An entry of a queue packs a lane and its offset in the text into one integer.

Part of a pattern, such as a date, may take many instructions but match the same shape in most
records: digit, digit, slash. LEARN_SHAPE records the shape from one lane. SKIP_SHAPE then lets the
lanes that have it too pass the part in one vector comparison.
"""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import (
    LOWER_CASE,
    first_bytes,
    is_digit,
    short_text,
)
from warre.core.scanning.kernels.codes import LANES
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    Longs,
    compiled,
    first_bit,
    prefetch,
    repeated,
    vector_at,
    within,
    word_at,
)

_MOST_FAILURES = 256  # backtracks before a record is given up, which keeps the time linear
_SHORT_RUN = 4
_FETCHED_EACH_STEP = 16  # vectors of the next 64 records to prefetch at each instruction
_A, _Z, _UNDERSCORE = b"az_"


@compiled
def _lane(entry: int) -> int:
    return entry >> 32


@compiled
def _place(entry: int) -> int:
    return entry & 0xFFFF_FFFF


@compiled
def _enqueue(queues: Longs, sizes: Ints, instruction: int, entry: int) -> None:
    queues[instruction * LANES + sizes[instruction]] = entry
    sizes[instruction] += 1


@compiled
def _push(choices: Ints, depths: Ints, lane: int, resume: int, place: int, floor: int) -> bool:
    """Push a backtracking point, or return False if the lane's stack is full.

    A negative `resume` marks an undo entry, which restores the capture `spans[floor]` to `place`.
    """
    depth = depths[lane]
    if depth == codes.MOST_CHOICES:
        return False
    top = 3 * (depth * LANES + lane)
    choices[top], choices[top + 1], choices[top + 2] = resume, place, floor
    depths[lane] = depth + 1
    return True


@compiled
def _is_word(byte: int) -> bool:
    return is_digit(byte) or _A <= byte | LOWER_CASE <= _Z or byte == _UNDERSCORE


@compiled
def _learn_shape(
    data: Bytes, start: int, end: int, sets: Bytes, kinds: int, shapes: Bytes, shape: int
) -> None:
    """Record the shape of the text from `start` to `end`, as a range of bytes for each offset.

    The table at `kinds` gives, for each byte, the range of bytes that this part of the pattern
    treats alike. The byte after the text is included, since it is what ended the part.
    """
    for place in range(codes.VECTOR_SIZE):
        low, span = 0, 0xFF
        if start + place <= end:
            kind = kinds + 2 * data[start + place]
            low, span = sets[kind], sets[kind + 1]
        shapes[shape + place], shapes[shape + codes.SHAPE_SPANS + place] = low, span
    shapes[shape + codes.SHAPE_SIZE] = end - start


@compiled
def kernel(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    statuses: Bytes,
    spans: Ints,
    program: Longs,
    entrance: int,
    sets: Bytes,
    queues: Longs,
    sizes: Ints,
    choices: Ints,
    depths: Ints,
    failures: Ints,
    shapes: Bytes,
    marks: Ints,
) -> int:
    """Matches the records whose status is LEFT, and returns how many matched.

    `spans` has a row for each capture's start or end, with an item for each record. A lane that
    meets something that the program cannot decide joins no queue, so its record stays LEFT.
    """
    records, taken = len(statuses), 0
    for first in range(0, records, LANES):
        lanes = min(LANES, records - first)
        for lane in range(lanes):
            depths[lane] = failures[lane] = 0
            if statuses[first + lane] == codes.LEFT:
                _enqueue(queues, sizes, entrance, lane << 32 | starts[first + lane])
        current, fetched = entrance, ends[first + lanes - 1]
        fetch_limit = ends[min(first + 2 * LANES, records) - 1]
        while current >= 0:
            waiting = sizes[current]
            if waiting == 0:
                current -= 1
                continue
            sizes[current] = 0
            row, queue = current * codes.INSTRUCTION_SIZE, current * LANES
            operation, slot = program[row + codes.OPERATION], program[row + codes.SLOT]
            following, other = program[row + codes.NEXT], program[row + codes.OTHER]
            members, others = program[row + codes.SET], program[row + codes.OTHER_SET]
            text, text_size = program[row + codes.TEXT], program[row + codes.TEXT_SIZE]
            passed = following * LANES + sizes[following]
            miss = program[row + codes.MISS]
            least, most = program[row + codes.LEAST], program[row + codes.MOST]
            current = max(current, following, other, miss)
            for _ in range(_FETCHED_EACH_STEP):
                prefetch(data, fetched)
                fetched += codes.VECTOR_SIZE * (fetched < fetch_limit)

            if operation == codes.RUN_TO_TEXT:
                # A repeated class and then literal text, which cannot start inside the run. Lanes
                # on which this shortcut fails fall through to RUN.
                text_mask, ranges = first_bytes(-1, text_size), members + codes.TWO_RANGES
                low_a, span_a = repeated(sets[ranges]), repeated(sets[ranges + 1])
                low_b, span_b = repeated(sets[ranges + 2]), repeated(sets[ranges + 3])
                kept = queue
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    start, last = _place(entry), ends[first + _lane(entry)] - text_size
                    at, stops = start, 0
                    while stops == 0 and at <= last:
                        vector = vector_at(data, at)
                        stops = within(vector, low_a, span_a) | within(vector, low_b, span_b)
                        at += first_bit(stops)
                    fits = (start + least <= at) & (at <= last)
                    if fits and word_at(data, at) & text_mask == text:
                        queues[passed] = entry + at + text_size - start
                        passed += 1
                    else:
                        queues[kept] = entry
                        kept += 1
                operation, waiting = codes.RUN, kept - queue

            if operation == codes.RUN:
                text_mask, ranges = first_bytes(-1, text_size), members + codes.FOUR_RANGES
                low_a, span_a = repeated(sets[ranges]), repeated(sets[ranges + 1])
                low_b, span_b = repeated(sets[ranges + 2]), repeated(sets[ranges + 3])
                low_c, span_c = repeated(sets[ranges + 4]), repeated(sets[ranges + 5])
                low_d, span_d = repeated(sets[ranges + 6]), repeated(sets[ranges + 7])
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    lane, start = _lane(entry), _place(entry)
                    at, end = start, ends[first + lane]
                    limit = min(end, start + most)
                    while at < limit:
                        if most > _SHORT_RUN:
                            vector = vector_at(data, at)
                            stops = within(vector, low_a, span_a) | within(vector, low_b, span_b)
                            stops |= within(vector, low_c, span_c) | within(vector, low_d, span_d)
                            at = min(at + first_bit(stops), limit)
                            if stops == 0:
                                continue
                        if at == limit or sets[members + data[at]] != codes.INSIDE:
                            break
                        at += 1
                    if at < limit and sets[members + data[at]] == codes.UNSURE:
                        continue
                    floor = start + least
                    if other and at > floor and not _push(choices, depths, lane, other, at, floor):
                        continue
                    fits = at >= floor and at + text_size <= end
                    if fits and word_at(data, at) & text_mask == text:
                        queues[passed] = entry + at + text_size - start
                        passed += 1
                    else:
                        _enqueue(queues, sizes, miss * (at >= floor), entry + at - start)

            elif operation == codes.LITERAL:
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    fits = _place(entry) + text_size <= ends[first + _lane(entry)]
                    if fits and short_text(data, _place(entry), text_size) == text:
                        queues[passed] = entry + text_size
                        passed += 1
                    else:
                        _enqueue(queues, sizes, miss, entry)

            elif operation == codes.SKIP_SHAPE:
                lows, widths = vector_at(shapes, slot), vector_at(shapes, slot + codes.SHAPE_SPANS)
                size = shapes[slot + codes.SHAPE_SIZE]
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    lane, at = _lane(entry), _place(entry)
                    fits = size > 0 and at + size < ends[first + lane]
                    if fits and within(vector_at(data, at), lows, widths) == -1:
                        queues[passed] = entry + size
                        passed += 1
                    else:
                        marks[lane], marks[LANES + lane] = at, depths[lane]
                        marks[2 * LANES + lane] = failures[lane]
                        _enqueue(queues, sizes, other, entry)

            elif operation == codes.LEARN_SHAPE:
                lane, at = _lane(queues[queue]), _place(queues[queue])
                had_no_choice = marks[LANES + lane] == depths[lane]
                is_straight = had_no_choice and marks[2 * LANES + lane] == failures[lane]
                if is_straight and at < min(ends[first + lane], marks[lane] + codes.VECTOR_SIZE):
                    _learn_shape(data, marks[lane], at, sets, members, shapes, slot)
                for index in range(queue, queue + waiting):
                    queues[passed] = queues[index]
                    passed += 1

            elif operation == codes.SAVE:
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    lane = _lane(entry)
                    saved = slot * records + first + lane
                    if depths[lane] == 0 or _push(choices, depths, lane, -1, spans[saved], saved):
                        spans[saved] = _place(entry) - text_size
                        queues[passed] = entry
                        passed += 1

            elif operation == codes.CHOOSE:
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    lane, at = _lane(entry), _place(entry)
                    symbol = data[at] if at < ends[first + lane] else codes.END_OF_RECORD
                    if not sets[members + symbol]:
                        _enqueue(queues, sizes, other, entry)
                    elif not sets[others + symbol] or _push(choices, depths, lane, other, at, 0):
                        queues[passed] = entry
                        passed += 1

            elif operation == codes.MATCH:
                for index in range(queue, queue + waiting):
                    statuses[first + _lane(queues[index])] = codes.TAKEN
                taken += waiting
                continue

            elif operation == codes.FAIL:
                for index in range(queue, queue + waiting):
                    lane = _lane(queues[index])
                    failures[lane] += 1
                    while failures[lane] < _MOST_FAILURES:
                        if depths[lane] == 0:
                            statuses[first + lane] = codes.UNMATCHED
                            break
                        depths[lane] -= 1
                        top = 3 * (depths[lane] * LANES + lane)
                        if choices[top] >= 0:
                            _enqueue(queues, sizes, choices[top], lane << 32 | choices[top + 1])
                            current = max(current, choices[top])
                            break
                        spans[choices[top + 2]] = choices[top + 1]
                continue

            elif operation == codes.GIVE_BACK:
                # Backtrack into a greedy run: shorten it, and push the entry that was just popped
                # back on the stack.
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    lane, at = _lane(entry), _place(entry) - 1
                    top = 3 * (depths[lane] * LANES + lane)
                    while at >= choices[top + 2] and not sets[members + data[at]]:
                        at -= 1
                    if at < choices[top + 2]:
                        _enqueue(queues, sizes, codes.FAIL, entry)
                        continue
                    choices[top + 1] = at
                    depths[lane] += 1
                    queues[passed] = lane << 32 | at
                    passed += 1

            else:
                for index in range(queue, queue + waiting):
                    entry = queues[index]
                    record, at = first + _lane(entry), _place(entry)
                    is_start, is_end = at == starts[record], at == ends[record]
                    holds = is_start if operation == codes.AT_START else is_end
                    if operation == codes.AT_BOUNDARY:
                        before, after = 0 if is_start else data[at - 1], 0 if is_end else data[at]
                        if before | after >= 0x80:
                            continue
                        holds = _is_word(before) != _is_word(after)
                    if holds:
                        queues[passed] = entry
                        passed += 1
                    else:
                        _enqueue(queues, sizes, codes.FAIL, entry)

            sizes[following] = passed - following * LANES
    return taken
