"""A slot's course through the state machine, as its startd logged it."""


def moves(execute, slot="slot1"):
    return [move for move in execute.transitions() if move.slot == slot]


def states_since_busy(execute, slot="slot1"):
    """Each state that the slot has entered since its first job started.

    It leaves out Cleaning, through which releases from 25.11 pass at a job's end.
    """
    states = [move.new for move in moves(execute, slot) if move.new != "Claimed/Cleaning"]
    return states[states.index("Claimed/Busy") + 1 :] if "Claimed/Busy" in states else []


def entered(execute, state, slot="slot1"):
    """When the slot first entered this state."""
    times = [move.time for move in moves(execute, slot) if move.new == state]
    assert times, f"{slot} was never {state}: {moves(execute, slot)}"
    return times[0]
