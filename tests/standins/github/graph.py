"""GraphQL, executed against GitHub's published schema."""

from functools import cache, lru_cache

import graphql

from . import published
from .graph_pulls import PullGraph
from .routing import rest
from .wire import ApiError, json_response

ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND", 422: "UNPROCESSABLE"}


@cache
def schema():
    description = published.load("graphql-schema/schema.json")
    for kind in description["__schema"]["types"]:
        for field in kind.get("fields") or ():
            # GitHub declares these as Int, and sends values past 32 bits all the same.
            if field["name"] == "databaseId" and field["type"]["name"] == "Int":
                field["type"]["name"] = "BigInt"
    return graphql.build_client_schema(description, assume_valid=True)


@lru_cache(256)
def _parse(query):
    try:
        document = graphql.parse(query)
    except graphql.GraphQLSyntaxError as error:
        return None, [error]
    return document, graphql.validate(schema(), document)


def _resolve(source, info, **arguments):
    if info.field_name not in source:
        raise NotImplementedError(f"{info.parent_type.name}.{info.field_name} is not resolved")
    value = source[info.field_name]
    return value(**arguments) if callable(value) else value


def rate_limited(error):
    data = {"errors": [{"type": "RATE_LIMITED", "message": error.message}]}
    return json_response(data, headers=error.headers)


@rest("POST", "/graphql")
def execute(call):
    document, errors = _parse(call.string("query"))
    answer = {}
    if not errors:
        result = graphql.execute_sync(
            schema(),
            document,
            PullGraph(call).root(),
            variable_values=call.json.get("variables"),
            operation_name=call.json.get("operationName"),
            field_resolver=_resolve,
        )
        answer, errors = {"data": result.data}, result.errors
    if errors:
        answer["errors"] = [_explain(call, error) for error in errors]
    return answer


def _explain(call, error):
    cause = error.original_error
    if isinstance(cause, ApiError):
        kind = ERROR_TYPES.get(cause.status, "UNPROCESSABLE")
        return {**error.formatted, "type": kind, "message": cause.message}
    call.hub.problems.append(f"GraphQL: {error.message}")
    return error.formatted
