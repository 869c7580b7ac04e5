"""Sending objects to workers that cannot see this machine's files."""

import contextlib
import functools
import pickle
import sys
from types import ModuleType
from typing import Any

import cloudpickle

from abm.experiment.storage.fingerprint import is_users


@functools.lru_cache(maxsize=1)
def _users_modules(loaded: int) -> list[ModuleType]:
    """The user's own modules. The number of `loaded` ones tells when to look again."""
    modules = list(sys.modules.items())
    return [
        module
        for name, module in modules
        if isinstance(module, ModuleType) and module.__name__ == name and is_users(name)
    ]


def pack(value: Any) -> bytes:
    """Pickle a value together with the code of any classes and functions of the user's."""
    already = cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as stack:
        for module in _users_modules(len(sys.modules)):
            if module.__name__ not in already and module.__name__ in sys.modules:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(value))


def unpack(data: bytes) -> Any:
    """The value that `pack` was given."""
    return pickle.loads(data)
