"""Three tasks must meet, in a pool with room for all three that has already done some work."""

import threading
from concurrent.futures import ThreadPoolExecutor

meeting = threading.Barrier(3)

with ThreadPoolExecutor(max_workers=3) as pool:
    pool.submit(abs, -1).result()
    for _ in range(3):
        threading.Thread(target=meeting.wait).start()
