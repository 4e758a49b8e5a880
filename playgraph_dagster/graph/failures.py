"""What the driver's exceptions mean: try again, blame a record, or tell the operator."""

from neo4j.exceptions import AuthError, DriverError, Forbidden, Neo4jError

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.settings import quotes_warning

# The failures that one record's data can cause.
_DATA_ERROR_CODES = frozenset(
    {
        "Neo.ClientError.Schema.ConstraintValidationFailed",
        "Neo.ClientError.Statement.ArgumentError",
        "Neo.ClientError.Statement.ArithmeticError",
        "Neo.ClientError.Statement.SemanticError",
        "Neo.ClientError.Statement.TypeError",
    }
)

ROLE_NEEDED = (
    "Give NEO4J_USERNAME the role `architect`, or `publisher` once an architect has run "
    "`playgraph schema apply`."
)


class DataError(PlayGraphError):
    """Neo4j refused a statement for a reason that may lie in one record."""


def explained(error: Neo4jError, database: str) -> PlayGraphError:
    if isinstance(error, AuthError):
        refusal = "Neo4j refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD."
        return OutageError(f"{refusal} {quotes_warning()}".strip())
    if isinstance(error, Forbidden):
        return OutageError(f"Neo4j's account lacks a privilege. {ROLE_NEEDED} {error.message}")
    if is_unknown_database(error):
        return OutageError(
            f"Neo4j has no database named {database!r}. Correct NEO4J_DATABASE, or unset it to "
            "use the account's home database. On Aura the name may be the instance's id."
        )
    # An oversized key shares its code with every internal failure, so only its text tells.
    is_data = error.code in _DATA_ERROR_CODES or "too large to index" in str(error.message)
    kind = DataError if is_data else OutageError
    return kind(f"Neo4j answered {error.code}: {error.message}")


def is_unknown_database(error: BaseException | None) -> bool:
    return isinstance(error, Neo4jError) and str(error.code).endswith(".DatabaseNotFound")


def is_transient(error: BaseException | None) -> bool:
    """A deadlock, a change of leader or a lost connection, with nothing committed."""
    return isinstance(error, Neo4jError | DriverError) and error.is_retryable()


def raced_a_deletion(error: BaseException | None) -> bool:
    """One transaction removes an empty game or category while another gives it an edge."""
    return isinstance(error, Neo4jError) and (
        error.code == "Neo.ClientError.Statement.EntityNotFound"
        or "still has relationships" in str(error.message)
    )
