"""Functions and methods that numba compiles.

A `kernel` is a loop over replications, and a `formula` is a scalar function that is inlined into
such loops. Either may be a method of an ordinary class. It then reads the object's numbers, arrays
and tuples, and calls the kernels of the objects that it holds, without returning to Python:

>>> import numpy as np
>>> from abm.core.arrays import Floats
>>> class Account:
...     def __init__(self, size):
...         self.balance = np.zeros(size)
...     @kernel
...     def pay(self, amount: float) -> None:
...         for r in range(len(self.balance)):
...             self.balance[r] += amount
>>> class Bank:
...     days = Variable()
...     def __init__(self, accounts):
...         self.accounts, self.days = accounts, 0
...     @kernel
...     def step(self) -> None:
...         self.days += 1
...         for account in self.accounts:
...             account.pay(0.5)
>>> bank = Bank([Account(2), Account(2)])
>>> bank.step()
>>> bank.days, bank.accounts[1].balance.tolist(), is_compiled(bank.step)
(1, [0.5, 0.5], True)

Where a subclass overrides a kernel with plain Python, the methods that call it run the same source
interpreted. A method that calls other rules should therefore hold no loop over replications.

- A kernel method annotates its arguments and result with `int`, `float`, `bool`, the types of
  `abm.core.arrays`, or named tuples of those. An override may leave them out.
- Arguments are passed by position.
- It changes arrays in place, and can assign only the attributes that are a `Variable`.
- It cannot use properties, strings, `None`, dictionaries, `super()` or comprehensions.

numba is imported at the first call, so that listing kinds and checking a scenario stay quick.
``fastmath`` is never on: it would make results depend on the batch size.
"""

from abm.core.compiled.kernels import Kernel, formula, kernel, on_compile
from abm.core.compiled.methods import Variable, interpreted, is_compiled

__all__ = [
    "Kernel",
    "Variable",
    "formula",
    "interpreted",
    "is_compiled",
    "kernel",
    "on_compile",
]
