"""The job queue, driven by generators that advance only when the test lets them."""

import sys
import threading
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sympdash.app.jobs import latest as latest_module
from sympdash.app.jobs import page_clock
from sympdash.app.jobs import queue as queue_module
from sympdash.app.jobs.job import once
from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.page_clock import PageClock
from sympdash.app.jobs.queue import JobQueue, Owner, State
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.interruption import interruption_point

PATIENCE = 30


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


class Stepped:
    """Work that yields 1, 2, ... up to `length`, one record for each permit."""

    def __init__(self, length=1000):
        self.length, self.starts = length, 0
        self.permits, self.waiting = threading.Semaphore(0), threading.Event()

    def __call__(self):
        self.starts += 1
        for record in range(1, self.length + 1):
            self.waiting.set()
            assert self.permits.acquire(timeout=PATIENCE)
            yield record

    def allow(self, count=1000):
        self.permits.release(count)


class Endless:
    """Work that is a single step, with interruption points, until it is told to finish."""

    def __init__(self):
        self.points = self.starts = 0
        self.finish, self.ended = threading.Event(), threading.Event()

    def __call__(self):
        self.starts += 1
        try:
            while not self.finish.wait(0.001):
                interruption_point()
                self.points += 1
        finally:
            self.ended.set()
        return ["finished"]

    def stands_still(self):
        before = self.points
        time.sleep(0.1)
        return self.points == before


@pytest.fixture
def queue():
    queue = JobQueue()
    yield queue
    assert queue.stop(PATIENCE)


def start(queue, work, owner=None, key=None):
    ticket = queue.submit(work, owner, key)
    assert work.waiting.wait(PATIENCE)
    return ticket


def noting(order, name):
    def work():
        order.append(name)
        yield name

    return work


def test_a_ticket_shows_the_latest_record_and_then_the_last(queue):
    work = Stepped(3)
    ticket = start(queue, work)
    before = ticket.status
    work.allow(2)
    eventually(lambda: ticket.status.record == 2)
    assert (before.state, before.record, ticket.status.finished) == (State.RUNNING, None, False)
    work.allow()
    assert (ticket.wait(PATIENCE).state, ticket.status.record) == (State.DONE, 3)


@given(st.lists(st.sampled_from("abcd"), min_size=1, max_size=12))
def test_owners_take_turns_in_the_order_of_their_positions(names):
    queue, blocker, order = JobQueue(), Stepped(1), []
    owners = {name: Owner() for name in names}
    start(queue, blocker)
    jobs = [(names[:index].count(name), index) for index, name in enumerate(names)]
    tickets = {job: queue.submit(noting(order, job), owners[names[job[1]]]) for job in jobs}
    assert [tickets[job].status.position for job in sorted(jobs)] == list(range(1, len(jobs) + 1))
    blocker.allow()
    assert all(ticket.wait(PATIENCE).finished for ticket in tickets.values())
    assert order == sorted(jobs)  # everyone's first job, then everyone's second


def test_an_owner_just_served_goes_behind_one_who_was_not(queue):
    eager, blocker = Owner(), Stepped(1)
    start(queue, blocker, eager)
    again, newcomer = queue.submit(lambda: [1], eager), queue.submit(lambda: [1], Owner())
    assert (newcomer.status.position, again.status.position) == (1, 2)
    blocker.allow()


@pytest.mark.parametrize("prompt", [False, True])
def test_heavy_jobs_take_turns_and_hold_up_no_light_one(prompt):
    queue, endless = JobQueue(turn=0.05, prompt_turn=0.05), [Endless() for _ in range(5)]
    tickets = [queue.submit(work, prompt=prompt) for work in endless]
    eventually(lambda: all(ticket.heavy for ticket in tickets))
    assert [ticket.status.state for ticket in tickets].count(State.QUEUED) >= 3
    for light in (False, True):
        assert queue.submit(lambda: ["light"], prompt=light).wait(PATIENCE).state == State.DONE
    before = [work.points for work in endless]
    eventually(lambda: all(work.points > points for work, points in zip(endless, before, strict=True)))
    assert queue.stop(PATIENCE)
    assert [work.starts for work in endless] == [1] * 5


def test_a_job_is_held_in_mid_step_while_unwatched_and_stopped_when_given_up(queue, monkeypatch):
    owner, work = Owner(), Endless()
    ticket = queue.submit(work, owner)
    eventually(lambda: work.points)
    monkeypatch.setattr(queue_module, "WATCHING_SECONDS", 0)
    eventually(work.stands_still)
    monkeypatch.undo()
    points = work.points
    eventually(lambda: work.points > points)
    ticket.cancel()
    assert work.ended.wait(PATIENCE)
    assert work.starts == 1


def test_a_page_is_not_taken_for_gone_while_the_event_loop_is_too_busy_to_let_it_look(monkeypatch):
    clock, real, page = PageClock(), [0.0], Latest(JobQueue())
    monkeypatch.setattr(queue_module, "PAGE_CLOCK", clock)
    monkeypatch.setattr(page_clock, "time", SimpleNamespace(monotonic=lambda: real[0]))
    clock.beat()
    page.attend()
    real[0] += 40
    clock.beat()
    assert page.seconds_unseen < queue_module.WATCHING_SECONDS
    for _ in range(60):
        real[0] += page_clock.BEAT_SECONDS
        clock.beat()
    assert not page.present


def test_jobs_together_keep_within_the_memory_and_a_small_one_passes_a_large_one():
    queue, first = JobQueue(memory=100), Endless()
    running = queue.submit(first, memory=70, prompt=True)
    waiting = queue.submit(lambda: ["large"], memory=30)
    assert (waiting.status.state, waiting.status.short_of_memory) == (State.QUEUED, True)
    assert queue.submit(lambda: ["small"], memory=15).wait(PATIENCE).state == State.DONE
    running.pause()
    assert waiting.status.short_of_memory
    running.cancel()
    assert waiting.wait(PATIENCE).record == "large"
    assert first.ended.is_set()


def test_paused_trainings_keep_only_what_they_need_at_rest_and_leave_pages_their_share():
    queue, paused = JobQueue(memory=800), []

    def training():
        yield "begun"
        Endless()()

    while not (ticket := queue.submit(training, memory=200, resting_memory=100)).status.short_of_memory:
        eventually(lambda: ticket.status.record)
        ticket.pause()
        eventually(lambda: ticket._job.held)
        paused.append(ticket)
    assert len(paused) == 6
    assert queue.submit(lambda: ["page"], memory=150, prompt=True).wait(PATIENCE).record == "page"
    paused[0].resume()
    assert paused[0].status.state == State.RUNNING
    assert queue.stop(PATIENCE)


def test_a_part_that_two_jobs_need_is_computed_once_even_if_the_first_is_given_up(queue):
    part = Endless()

    def work():
        yield once("part", part)

    first = queue.submit(work, prompt=True)
    eventually(lambda: part.points)
    second = queue.submit(work)
    eventually(lambda: second._job.awaited)
    first.cancel()
    time.sleep(2 * queue_module.LINGER_SECONDS)
    part.finish.set()
    assert (second.wait(PATIENCE).record, part.starts) == (["finished"], 1)


def test_a_heavy_answer_is_dropped_for_a_new_question_but_not_for_a_new_version_of_it():
    queue, work = JobQueue(prompt_turn=0.01), Endless()
    latest = Latest(queue, lambda: None)
    latest.ask("first", work, topic="a")
    eventually(lambda: latest._asked.ticket.heavy)
    latest.ask("second", lambda: 2, topic="a")
    assert latest._asked.key == "first"
    latest.ask("third", lambda: 3, topic="b")
    assert work.ended.wait(PATIENCE)
    latest.wait()
    latest.ask("third", None)
    assert (latest.key, latest.value) == ("third", 3)


def test_an_answer_that_its_page_no_longer_looks_for_is_dropped_and_can_be_asked_for_again(
    queue, monkeypatch
):
    work, latest = Endless(), Latest(queue, lambda: None)
    latest.ask("question", work)
    eventually(lambda: work.points)
    monkeypatch.setattr(latest_module, "PATIENCE_SECONDS", 0)
    assert work.ended.wait(PATIENCE)
    monkeypatch.undo()
    work.finish.set()
    while latest.key is None:
        latest.ask("question", work)
        latest.wait()
    assert (latest.value, latest.error) == (["finished"], None)


def test_a_paused_job_frees_the_worker_and_resumes_where_it_was(queue):
    work = Stepped(5)
    ticket = start(queue, work)
    ticket.pause()
    work.allow()
    assert queue.submit(lambda: ["next"]).wait(PATIENCE).state == State.DONE
    assert (ticket.status.state, ticket.status.record) == (State.PAUSED, None)
    ticket.resume()
    assert (ticket.wait(PATIENCE).record, work.starts) == (5, 1)


@pytest.mark.parametrize(("action", "state"), [("cancel", State.CANCELLED), ("pause", State.PAUSED)])
def test_a_shared_job_runs_once_and_outlives_one_watcher(queue, action, state):
    work = Stepped(5)
    first = start(queue, work, key="same")
    second = queue.submit(work, key="same")
    work.allow(2)
    eventually(lambda: first.status.record == 2)
    getattr(first, action)()
    work.allow(2)
    eventually(lambda: second.status.record == 4)
    assert (first.status.state, first.status.record) == (state, 2)
    work.allow()
    assert (second.wait(PATIENCE).state, second.status.record, work.starts) == (State.DONE, 5, 1)


def test_joining_a_job_that_its_owner_paused_sets_it_going(queue):
    work = Stepped(5)
    start(queue, work, key="same").pause()
    work.allow()
    assert queue.submit(lambda: ["next"]).wait(PATIENCE).finished
    assert queue.submit(work, key="same").wait(PATIENCE).record == 5


def test_the_last_cancel_stops_the_work_and_the_same_key_starts_afresh(queue):
    work = Stepped(1000)
    start(queue, work, key="same").cancel()
    work.allow(1)
    assert queue.submit(lambda: ["fresh"], key="same").wait(PATIENCE).record == "fresh"


def test_jobs_of_an_owner_who_left_are_stopped(queue):
    class Leaver(Owner):
        present = True

    owner, work, order = Leaver(), Stepped(), []
    running, waiting = start(queue, work, owner), queue.submit(noting(order, "never"), owner)
    owner.present = False
    eventually(lambda: {running.status.state, waiting.status.state} == {State.CANCELLED})
    work.allow(1)
    assert order == []


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (InputError("dim is odd."), "dim is odd."),
        (Diverged(7, 0.5, None), "The solve diverged at step 7 (t = 0.5)."),
        (ZeroDivisionError("oops"), "ZeroDivisionError: oops"),
        (SystemExit(3), "SystemExit: 3"),
    ],
)
def test_a_failing_job_shows_its_cause_and_the_queue_goes_on(queue, error, cause):
    def work():
        yield "before"
        raise error

    failing, following = queue.submit(work), queue.submit(lambda: ["after"])
    status = failing.wait(PATIENCE)
    assert (status.state, status.record, status.error) == (State.FAILED, "before", cause)
    assert following.wait(PATIENCE).record == "after"


def test_a_full_queue_refuses():
    queue, work = JobQueue(capacity=1), Stepped(1)
    start(queue, work)
    with pytest.raises(InputError, match="queue is full"):
        queue.submit(lambda: [1])
    work.allow()


def test_racing_owners_get_their_own_results_and_leave_no_thread():
    queue, results = JobQueue(workers=2, turn=0.001), {}
    before = set(threading.enumerate())

    def visit(number):
        def work():
            for step in range(30):
                yield number, step

        ticket = queue.submit(work, key=number)
        ticket.pause()
        ticket.resume()
        results[number] = ticket.wait(PATIENCE).record

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        visitors = [threading.Thread(target=visit, args=(number,)) for number in range(30)]
        for thread in visitors:
            thread.start()
        for thread in visitors:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert results == {number: (number, 29) for number in range(30)}
    eventually(lambda: set(threading.enumerate()) <= before)
