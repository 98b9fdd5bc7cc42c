"""Which of the optional libraries' values a result may hold."""

from ..core.record import Spec
from ..sandbox.guest.libraries import ARRAYS


def unasked_libraries(spec: Spec, libraries: list[str]) -> list[str]:
    """Those of the kernel's `libraries` whose values come whole even from a call that was given none.

    A value that has a plainer form keeps it until the caller asks, because programs and recorded results rely on that
    form: under `--wrap` every object has one, and an astropy quantity is an array.
    """
    if spec.form == "wrap":
        return []
    return [name for name in libraries if name not in ARRAYS or "Quantity" in spec.returns]
