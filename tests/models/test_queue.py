"""The job queue, driven by generators that advance only when the test lets them."""

import sys
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sympdash.engine.errors import Diverged, InputError
from sympdash.models.queue import JobQueue, Owner, State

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


def test_a_long_job_gives_way_when_its_turn_is_over_and_loses_nothing():
    queue, long = JobQueue(turn=0), Stepped(3)
    first = start(queue, long)
    second = queue.submit(lambda: ["short"])
    long.allow(2)
    assert second.wait(PATIENCE).state == State.DONE
    assert not first.status.finished
    long.allow()
    assert (first.wait(PATIENCE).record, long.starts) == (3, 1)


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
    work.allow(1)
    assert {running.wait(PATIENCE).state, waiting.wait(PATIENCE).state} == {State.CANCELLED}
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


def test_racing_owners_get_their_own_results_from_no_more_threads_than_allowed():
    queue, results, workers = JobQueue(workers=2, turn=0), {}, []
    before = set(threading.enumerate())

    def visit(number):
        def work():
            for step in range(30):
                workers.append(queue._busy_workers)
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
    assert max(workers) <= 2
    eventually(lambda: set(threading.enumerate()) <= before)
