"""Every workload under every runner."""
from runners import ALWAYS_IN_FULL, TITLES
from runs import print_heading
from session import Row, Session, duration, print_row
from timing import Failure, Job, Result, run_once
from workloads import GIT_STATUS, GREP, MAKE, PYTHON, SHORT_PROCESSES, START_UP

TIMES_THE_FLOOR, SHARE_OF_NATIVE, TIMES_BUBBLEWRAP, TIMES_PROOT = 2, 0.3, 1.25, 1.5


def near_the_floor(native: float, floor: float, picket: float) -> tuple[bool, str]:
    allowed = max(TIMES_THE_FLOOR * (floor - native), SHARE_OF_NATIVE * native)
    return picket - native <= allowed, (f"adds {duration(picket - native)} to {duration(native)}, of {duration(allowed)} allowed; "
                                        f"the floor adds {duration(floor - native)}")


def judge(session: Session, work: str, mode: str, row: Row) -> None:
    where = f"{work}, {mode}"
    if work in (GIT_STATUS, GREP, MAKE, PYTHON, SHORT_PROCESSES):
        session.judge(f"{where}: Picket near the floor", row, ["native", "floor", "picket"], near_the_floor)
    if work == START_UP:
        session.within(f"{where}: Picket within {TIMES_BUBBLEWRAP}× bubblewrap", row, "picket", TIMES_BUBBLEWRAP, "bubblewrap")
    else:
        for peer in "proot", "strace", "gvisor":
            session.within(f"{where}: Picket ahead of {TITLES[peer]}", row, "picket", 1, peer)
    if work in (MAKE, GIT_STATUS):
        session.within(f"{where}: Picket in a container ahead of PRoot", row, "container", 1, "proot")
    if work in (START_UP, MAKE, GIT_STATUS):
        session.within(f"{where}: the ptrace trap within {TIMES_PROOT}× PRoot", row, "ptrace", TIMES_PROOT, "proot")


def find_unable(session: Session) -> Row:
    """Trying each runner also brings its own files into the cache."""
    unable = {}
    for runner in session.choices.runners:
        try:
            run_once(Job(["echo", "ran"], session.trees.empty(), "ran").under(session.prefixes.of(runner)), session.environment)
        except Failure as failure:
            unable[runner] = Result(failure=str(failure))
            session.failed(runner, f"{TITLES[runner]} cannot run on this host: {failure}")
    return unable


def run(session: Session) -> list[str]:
    workloads, runners = session.workloads.all(), session.choices.runners
    jobs = {work: workloads[work]() for work in session.chosen(workloads)}
    unable, sat_out = find_unable(session), False
    able = [runner for runner in runners if runner not in unable]

    for mode in session.modes():
        print_heading(f"work, {mode}", *(TITLES[runner] for runner in runners))
        for work, job in jobs.items():
            row = session.measure(f"{work}, {mode}", {runner: job.under(session.prefixes.of(runner)) for runner in able},
                                  set(able) - ALWAYS_IN_FULL)
            cells = session.cells(row)
            print_row(work, *(cells.get(runner, "cannot run") for runner in runners))
            judge(session, work, mode, row | unable)
            sat_out |= any(not result.failure and result.rounds < session.choices.rounds for result in row.values())
    if sat_out:
        session.notes.append(f"[N] marks a median of only N rounds, where {session.choices.rounds} would have taken over "
                             f"{session.choices.allowance * session.choices.rounds:g} s.")
    if "gvisor" in able:
        session.notes.append("gVisor keeps what is written in memory, as `runsc do` does by default. The others write to the disk.")
    return session.conclude()
