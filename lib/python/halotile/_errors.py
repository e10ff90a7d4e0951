"""The library's exceptions, each of which is also the built-in one that Python would raise."""


class Error(Exception):
    """The base of halotile's own exceptions."""


class InvalidArgument(Error, ValueError):
    """A parameter, shape or array that makes no sense."""


class LimitExceeded(InvalidArgument):
    """A request past one of the limits."""


class DeviceError(Error, RuntimeError):
    """A CUDA call failed."""


class DeviceUnavailable(DeviceError):
    """A GPU was asked for, but the build, the driver or the machine has none to offer."""


class OutOfMemory(Error, MemoryError):
    """Host or GPU memory ran out."""


class FileError(Error, OSError):
    """A file could not be read or written."""
