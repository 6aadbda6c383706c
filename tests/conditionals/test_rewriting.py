"""enable_conditionals=True. A program on nodes must give what it gives on each plain number."""

import collections
import contextlib
import functools
import random
import runpy
import traceback
from types import SimpleNamespace

import numpy as np
import pytest
from running import feed, make, samples

import stoker
from stoker import fn
from stoker.pipeline import do_not_convert, experimental

NUMBERS = np.arange(-6, 10, dtype=np.int32)
Pair = collections.namedtuple("Pair", "low high")


def on_nodes(program):
    pipe = make(lambda: program(feed(NUMBERS)), batch_size=len(NUMBERS), enable_conditionals=True)
    return samples(pipe.run()[0])


def chain(x):
    if x < 0:
        y = -x
    elif x < 3:
        y = 100
    else:
        y = x
        y += 1
    return y


def logic(x):
    if (x > 0 and not x & 1) or -5 < x < -2:
        return 1
    return (x & 3 or 50) + (x and 7)


def lazy(x):
    return 60 // x if x and 60 // x > 10 else 0


def early_returns(x):
    total = 0
    for limit in (6, 2, -3):
        if x > limit:
            if x & 1:
                return total
            total = total + x
        elif x == -6:
            return 99
        total = total * 2 + 1
    return -total


def both_return(x):
    if x > 0:
        return 1
    else:  # noqa: RET505
        if x < -3:
            return x
        y = x * 2
    return y


def structures(x):
    state = SimpleNamespace(count=0)
    table = {"kept": "text", "x": x}
    if x > 2:
        nest = [Pair(x, 1), {"k": (x + 1,)}]
        state.count += 5
        table["x"] = 0
    else:
        nest = [Pair(2, x), {"k": (3,)}]
    return nest[0].low * 100 + nest[0].high * 10 + nest[1]["k"][0] + state.count + table["x"]


def closures(x):
    total = x

    def bump(by=3, *, when):
        nonlocal total
        if when:
            total = total + by

    bump(when=x > 0)
    bump(10, when=True)
    small, large = (
        (lambda v: v if v < 2 else 2),
        (lambda v: v if v > 2 else (lambda: 0 if v else 1)()),
    )
    return total + sum(map(small, [x, -x])) + sum([large(v) for v in (x, total)])


class Base:
    def __call__(self, x):
        return self.clip(x)

    def clip(self, x):
        return 4 if x > 4 else x


class Derived(Base):
    __floor = -2

    def clip(self, x):
        return self.__floor if x < self.__floor else super().clip(x)


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


@logged
def recursive(x, depth=3):
    if depth == 0 or x > 5:
        return x
    return recursive(x + 2, depth - 1)


def plain_python(x):
    kinds = []
    for i in range(9):
        if i == 1:
            continue
        if (doubled := i * 2) > 5 and (seen := doubled):
            break
        kinds.append(kinds[:1] or "a")
    if x > 0:
        label = "unused, and different in each branch"
        x = x + seen
    else:
        label = None  # noqa: F841
    return x * len(kinds)


PROGRAMS = [
    chain,
    logic,
    lazy,
    early_returns,
    both_return,
    structures,
    closures,
    Derived(),
    recursive,
    plain_python,
]


@pytest.mark.parametrize("program", [*PROGRAMS, functools.partial(Base.clip, None)])
def test_programs(program):
    assert on_nodes(program) == [program(x) for x in NUMBERS]


def random_value(rng, depth=0):
    if depth < 2 and rng.random() < 0.25:
        a, b = random_value(rng, depth + 1), random_value(rng, depth + 1)
        return f"({a} if {random_test(rng, 1)} else {b})"
    return f"({rng.choice('abc')} {rng.choice('+-^')} {rng.choice('abc123')})"


def random_test(rng, depth=0):
    if depth < 2 and rng.random() < 0.4:
        form = rng.choice(["({} and {})", "({} or {})", "(not {})"])
        return form.format(random_test(rng, depth + 1), random_test(rng, depth + 1))
    form = rng.choice(["{0} & {1}", "{0} > {1}", "-{1} <= {0} < {1}", "True"])
    return form.format(rng.choice("abc"), rng.randint(1, 5))


def random_block(rng, depth):
    lines = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.random()
        if kind < 0.5 and depth < 3:
            heads = [f"if {random_test(rng)}:", f"elif {random_test(rng)}:", "else:"]
            heads = heads[:1] + [head for head in heads[1:] if rng.random() < 0.5]
            for head in heads if kind > 0.06 else ["for _ in range(2):"]:
                lines += [head, *(f"    {line}" for line in random_block(rng, depth + 1))]
        else:
            lines.append(f"{rng.choice('abc')} {rng.choice(['=', '+='])} {random_value(rng)}")
    return lines + [f"return {random_value(rng)}"] * (depth > 0 and rng.random() < 0.2)


@pytest.mark.parametrize("seed", range(80))
def test_random_programs(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("STOKER_OPTIMIZE", str(seed % 2))
    lines = [
        "def program(a):",
        "b, c = a * 3, 1",
        *random_block(random.Random(seed), 0),
        "return a + b * 7 + c * 31",
    ]
    (tmp_path / "program.py").write_text("\n    ".join(lines))
    program = runpy.run_path(str(tmp_path / "program.py"))["program"]
    assert on_nodes(program) == [program(x) for x in NUMBERS]


def line_of(function, offset):
    return f"test_rewriting.py:{function.__code__.co_firstlineno + offset}"


def test_a_variable_of_one_branch_is_reported_where_it_is_used():
    def program(x):
        if x > 0:
            y = x
        return [y]

    with pytest.raises(
        RuntimeError, match=f"y is set in only one branch .*{line_of(program, 1)}"
    ) as caught:
        on_nodes(program)
    own = [frame for frame in traceback.extract_tb(caught.tb) if frame.name == "program"]
    assert [frame.line for frame in own] == ["return [y]"]


def test_branches_that_differ_name_the_if():
    def program(x):
        y = fn.zeros()
        if x > 0:
            y = 0.5
        return y

    with pytest.raises(RuntimeError, match=f"(?s)int32, but got float32.*{line_of(program, 2)}"):
        on_nodes(program)


def test_an_exception_in_a_branch_shows_its_line_and_leaves_no_trace():
    def program(x):
        if x > 0:
            x = x + 1 / 0
        return x

    with pytest.raises(ZeroDivisionError) as caught:
        on_nodes(program)
    assert traceback.extract_tb(caught.tb)[-1].line == "x = x + 1 / 0"
    assert len(make(fn.random.uniform).run()[0]) == 4


def loops_on_a_node(x):
    while x < 3:
        x = x + 1


def breaks_on_a_node(x):
    for _ in range(2):
        if x:
            break


def falls_off_the_end(x):  # noqa: RET503
    if x:
        return x


@pytest.mark.parametrize(
    ("program", "error", "message"),
    [
        (loops_on_a_node, TypeError, "neither true nor false"),
        (breaks_on_a_node, TypeError, "`break` and `continue`"),
        (falls_off_the_end, stoker.Error, "returned cannot differ.*a node and None"),
        (do_not_convert(lambda x: 1 if x else 0), TypeError, "neither true nor false"),
        (eval("lambda x: 1 if x else 0"), TypeError, "needs the function's source"),
    ],
)
def test_what_cannot_work_says_so(program, error, message):
    with pytest.raises(error, match=message):
        on_nodes(program)


def test_it_is_off_by_default():
    with pytest.raises(TypeError, match="enable_conditionals=True"):
        make(lambda: chain(feed(NUMBERS)))
    pipe = experimental.pipeline_def(enable_conditionals=True, batch_size=16)(
        lambda: chain(feed(NUMBERS))
    )()
    assert samples(pipe.run()[0]) == [chain(x) for x in NUMBERS]


def returns_past_handlers(x):
    steps = []

    @contextlib.contextmanager
    def scope():
        yield
        steps.append("left")

    def helper():
        if x > 3:
            try:
                return x * 3
            except BaseException:
                return -1
        with scope(), contextlib.suppress(BaseException):
            return x + 1

    result = helper()
    assert steps or x > 3
    return result


def test_handlers_and_context_managers_do_not_see_a_return():
    assert on_nodes(returns_past_handlers) == [returns_past_handlers(x) for x in NUMBERS]


def grows_in_place(x):
    parts, box = [1], SimpleNamespace(scale=np.ones((), np.int32))
    if x > 0:
        parts += [x]
        box.scale *= 5
    else:
        parts += [3]
    return sum(parts) * box.scale


def computed_keys(x):
    table = {"a0": 1, (0, 1): 2, 1: x}
    for i in range(1):
        if x > 0:
            table[f"a{i}"], table[i, 1], table[i + 1] = 10, 20, x * 2
    return sum(table.values())


def captures(x):
    step = 1
    if x > 0:
        match [7]:
            case [step]:
                pass
    return x * step


@pytest.mark.parametrize("program", [grows_in_place, computed_keys, captures])
def test_every_kind_of_assignment_stays_in_its_branch(program):
    assert on_nodes(program) == [program(x) for x in NUMBERS]


def test_a_function_cannot_differ_by_sample():
    def program(x):
        if x > 0:

            def step():
                return 1
        else:

            def step():
                return 2

        return step()

    with pytest.raises(stoker.Error, match="step cannot differ by sample"):
        on_nodes(program)


def test_debug_may_be_given_to_the_call_too():
    create = experimental.pipeline_def(lambda: 1, batch_size=1)
    assert samples(create(debug=False).run()[0]) == [1]
    with pytest.raises(stoker.Error, match="no debug mode"):
        create(debug=True)
