"""Faults at seeded points: the toolbox opens, no finished tool is lost, and no finished model call is paid for again."""

from functools import partial

import pytest
from support.faults import Point, fill, kill, points
from support.repositories import write
from support.scenes import Collect, Import, Make, Remove

full = partial(pytest.param, marks=pytest.mark.full)


def recovers(scene, faults):
    scene.recover(faults)
    assert scene.stage.call("variance") == 4.0


def survives(scene, at, fault):
    """Run the command with a fault at each of `at` in turn, and then see it recover. Returns how many struck."""
    stage, struck = scene.stage, 0
    stage.reset()
    scene.prepare()
    for point in at:
        run = stage.attempt(*scene.arguments, at=point, fault=fault)
        print(point, "struck" if run.struck else "missed", run.status, run.output[-300:] * (run.status > 0))
        struck += run.struck
        if run.status > 0:
            assert "space" in run.output.rpartition("error: ")[2], run.output
            assert "That did not help" not in run.output, "a full disk was taken for a fault of the recipe"
        (stage.folder / "ballast").unlink(missing_ok=True)
        if not run.status:
            break
    recovers(scene, struck)
    return struck


def strike(scene, count, fault):
    scene.prepare()
    rehearsal = scene.stage.attempt(*scene.arguments)
    assert rehearsal.status == 0, rehearsal.output
    recovers(scene, 0)
    seeded, struck = points(rehearsal.acts, seed=1), 0
    for _ in range(count * 5):  # a point is missed if the command ends first, or a resumed one has no such work left
        struck += survives(scene, [next(seeded) for _ in range(min(2, count - struck))], fault)
        if struck == count:
            break
    assert struck == count
    assert scene.stage.is_tidied_by_gc(), scene.stage.leftovers()


@pytest.mark.parametrize(
    ("scene", "count"), [(Make, 2), full(Remove, 10), full(Import, 30), full(Collect, 20), full(Make, 40)]
)
def test_a_kill_at_any_point_loses_nothing(stage, scene, count):
    strike(scene(stage), count, kill)


@pytest.mark.full
@pytest.mark.parametrize(("scene", "count"), [(Make, 16), (Import, 6), (Remove, 4), (Collect, 4)])
def test_a_disk_that_fills_at_any_point_is_named_and_loses_nothing(small_disk, tmp_path, scene, count):
    strike(scene(small_disk), count, partial(fill, tmp_path / "disk/ballast"))


@pytest.mark.full
def test_an_example_that_meets_a_full_disk_is_not_held_against_the_model(small_disk, tmp_path):
    before_the_last_attempt = Point("os.mkdir < __enter__ < building < build < build_and_repair", turn=3)
    assert survives(Make(small_disk), [before_the_last_attempt], partial(fill, tmp_path / "disk/ballast"))


@pytest.mark.full
def test_a_disk_that_fills_before_the_second_run_is_not_held_against_the_code(small_disk, tmp_path):
    body = 'def save():\n    """\n    >>> save()\n    """\n    open("zeros", "wb").write(bytes(10**7))\n'
    run = small_disk.attempt(
        "make", write(tmp_path, {"save.py": body}) / "save.py",
        at=Point("os.mkdir < _binds < _command < spawn < _start", turn=2), fault=partial(fill, tmp_path / "disk/ballast"),
    )  # fmt: skip
    assert run.struck and "Gathering evidence" in run.output and "second run fails" not in run.output
    assert "error: No space left on device" in run.output
