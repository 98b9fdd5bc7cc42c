"""The failure of a resolver on Arm, where it would have succeeded for x86."""

from .failure import Failure


class OnlyForX86(Failure):
    def __init__(self, platform: str, detail: str, log: str = "") -> None:
        headline = f"The packages exist for x86 and not for {platform} ({' '.join(detail.split())[:300]})."
        super().__init__("resolve", log or detail, headline=headline)
