from .wide import by_cli, by_comment, by_mcp, by_portal, jobs, operations, rows
from .wide.meter import Cost
from .wide.sweep import Entry


def test_every_case_and_every_exception_is_of_something_that_exists():
    assert operations.CASES.keys() <= operations.BY_VERB.keys()
    assert by_comment.CASES.keys() | by_comment.NOT_TIMED.keys() <= set(by_comment.verbs())
    assert by_portal.NOT_TIMED.keys() <= by_portal.routes().keys()
    verbs = {*operations.BY_VERB, *by_cli.own_verbs()}
    assert by_cli.NOT_TIMED.keys() | by_cli.ARGUMENTS.keys() <= verbs
    routes = {operation.route for operation in operations.BY_VERB.values()}
    names = {"CLI": verbs, "REST": routes, "MCP": by_mcp.CASES}
    assert all(name in names[surface] for surface, name in jobs.SIZES)


def test_growth_counts_only_beyond_the_answer_or_the_job_and_a_refusal_fails_its_row():
    def cost(seconds, size, job=1):
        return Cost(seconds, seconds, 1, size, frozenset(), job)

    entries = [
        Entry("REST", "list", cost(0.005, 100), cost(0.095, 1000)),
        Entry("REST", "show", cost(0.005, 100), cost(0.045, 100)),
        Entry("REST", "import", cost(0.005, 10, 200), cost(0.085, 20, 2000)),
        Entry("REST", "new", problem="It needs a case."),
    ]
    refused, _, slowest, growth = rows(entries, 0.001)
    assert (refused.measured, refused.met) == ("new", False)
    assert (slowest.measured, slowest.met) == ("`list`, 95 ms", True)
    assert (growth.measured, growth.met) == ("`show`, 5.0 times", False)
    assert round(entries[2].growth, 2) == 0.9
