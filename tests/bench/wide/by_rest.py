"""Every operation, over one connection that is kept open."""

from functools import partial

from . import operations

NOT_TIMED = operations.NOT_TIMED


async def entries(scene):
    def act_on(operation, values):
        return lambda: scene.request(operation.verb, **values).content

    for verb in operations.verbs():
        route = operations.BY_VERB[verb].route
        yield route, partial(operations.cost, scene, verb, act_on)
