"""The exceptions that running an op raises, one class for each status code."""

from __future__ import annotations

from typing import Any

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """An op failed. `node_def` and `op` are None when no single op is to blame."""

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int, *args: Any) -> None:
        super().__init__(message)
        self._node_def = node_def
        self._op = op
        self._message = message
        self._error_code = error_code
        self._experimental_payloads = args[0] if args else {}

    @property
    def node_def(self) -> Any:
        # Built on demand: most errors are caught unread, and a NodeDef needs protobuf.
        if self._node_def is None and self._op is not None:
            self._node_def = getattr(self._op, "node_def", None)
        return self._node_def

    @property
    def op(self) -> Any:
        return getattr(self._op, "original", self._op)  # A plan may run a copy of the graph's op.

    @property
    def message(self) -> str:
        return self._message

    @property
    def error_code(self) -> int:
        return self._error_code

    @property
    def experimental_payloads(self) -> dict[Any, Any]:
        return self._experimental_payloads

    def __str__(self) -> str:
        return str(self._message)

    def __reduce__(self) -> tuple[Any, ...]:
        # The op would bring its whole graph along, so only its NodeDef travels.
        state = {**vars(self), "_node_def": self.node_def, "_op": None}
        return _restore, (type(self), self.args), state


def _restore(cls: type[OpError], args: tuple[Any, ...]) -> OpError:
    return cls.__new__(cls, *args)


class _CodedError(OpError):
    _code: int

    def __init__(self, node_def: Any, op: Any, message: str, *args: Any) -> None:
        super().__init__(node_def, op, message, self._code, *args)


class UnknownError(OpError):
    """No other class fits."""

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int = UNKNOWN, *args: Any) -> None:
        super().__init__(node_def, op, message, error_code, *args)


class CancelledError(_CodedError):
    """The operation or step was cancelled."""

    _code = CANCELLED


class InvalidArgumentError(_CodedError):
    """An op got an argument that it cannot use."""

    _code = INVALID_ARGUMENT


class DeadlineExceededError(_CodedError):
    """A time limit passed."""

    _code = DEADLINE_EXCEEDED


class NotFoundError(_CodedError):
    """A file, key or resource does not exist."""

    _code = NOT_FOUND


class AlreadyExistsError(_CodedError):
    """What was to be created exists."""

    _code = ALREADY_EXISTS


class PermissionDeniedError(_CodedError):
    """The process lacks a permission."""

    _code = PERMISSION_DENIED


class ResourceExhaustedError(_CodedError):
    """Memory, disk or a quota ran out."""

    _code = RESOURCE_EXHAUSTED


class FailedPreconditionError(_CodedError):
    """Some state is not ready, such as an uninitialised variable."""

    _code = FAILED_PRECONDITION


class AbortedError(_CodedError):
    """A concurrent action interrupted the operation."""

    _code = ABORTED


class OutOfRangeError(_CodedError):
    """An input has no more elements."""

    _code = OUT_OF_RANGE


class UnimplementedError(_CodedError):
    """The operation is not supported with these arguments."""

    _code = UNIMPLEMENTED


class InternalError(_CodedError):
    """One of the runtime's own invariants is broken."""

    _code = INTERNAL


class UnavailableError(_CodedError):
    """A service cannot be reached at present."""

    _code = UNAVAILABLE


class DataLossError(_CodedError):
    """Stored data is truncated or corrupt."""

    _code = DATA_LOSS


class UnauthenticatedError(_CodedError):
    """Credentials are missing or invalid."""

    _code = UNAUTHENTICATED


class InaccessibleTensorError(ValueError):
    """A tensor was used outside the function that made it."""


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked for the value of a symbolic tensor."""


_BY_CODE: dict[int, Any] = {UNKNOWN: UnknownError} | {cls._code: cls for cls in _CodedError.__subclasses__()}
_BY_CLASS = {cls: code for code, cls in _BY_CODE.items()}


def exception_type_from_error_code(error_code: int) -> Any:
    return _BY_CODE[error_code]


def error_code_from_exception_type(cls: type) -> int:
    return _BY_CLASS.get(cls, UNKNOWN)


def _make_specific_exception(node_def: Any, op: Any, message: str, error_code: int) -> OpError:
    if error_code in _BY_CODE:
        return _BY_CODE[error_code](node_def, op, message)
    return UnknownError(node_def, op, message, error_code)
