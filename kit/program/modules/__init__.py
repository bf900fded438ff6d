"""The caller's modules as they are now, which may not be as their files leave them.

A worker imports each module afresh, and knows nothing of what was patched or changed since. So the
caller sends a snapshot of its own modules, and the worker restores what differs, or refuses by name
where it cannot. A patch to a library is always refused, since the model may never call it.
"""
