"""The recent past of a live run, which each browser reads at its own pace."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from itertools import islice

KEPT = {"notes": 10_000, "models": 1, "critic": 1, "ticks": 2500}
FRAME = 1 / 30  # s between deliveries to a browser


class Feed:
    """Bounded, so a browser that falls behind misses old items and holds nothing up."""

    def __init__(self) -> None:
        self._items = {name: deque[object](maxlen=length) for name, length in KEPT.items()}
        self._counts = dict.fromkeys(KEPT, 0)
        self._changed = threading.Condition()
        self._ended = False
        self._followers = 0

    def add(self, name: str, item: object) -> None:
        """Add an item to one of the lists of `KEPT`."""
        with self._changed:
            self._items[name].append(item)
            self._counts[name] += 1
            self._changed.notify_all()

    def end(self, patience: float) -> None:
        """Tell the browsers that the run is over, and give them `patience` seconds to hear it."""
        with self._changed:
            self._ended = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._followers, patience)

    def follow(self) -> Iterator[tuple[str, object]]:
        """Yield (name, new items) for all that is kept and all that comes, and last `end`."""
        seen = dict.fromkeys(KEPT, 0)
        ended = False
        with self._changed:
            self._followers += 1
        try:
            while not ended:
                with self._changed:
                    self._changed.wait_for(lambda: self._ended or seen != self._counts)
                    ended = self._ended
                    news = {
                        name: list(islice(reversed(items), self._counts[name] - seen[name]))[::-1]
                        for name, items in self._items.items()
                    }
                    seen.update(self._counts)
                yield from ((name, items) for name, items in news.items() if items)
                time.sleep(FRAME)
            yield "end", None
        finally:
            with self._changed:
                self._followers -= 1
                self._changed.notify_all()
