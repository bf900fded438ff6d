import queue
import threading

inboxes = {name: [queue.Queue(), queue.Queue()] for name in ("all_reduce", "all_to_all")}


def collective(name, rank):
    """Returns once the other rank has made the same call."""
    inboxes[name][1 - rank].put(rank)
    inboxes[name][rank].get()


def backward(rank, uses_module):
    if not uses_module:  # depends on this rank's input
        collective("all_reduce", rank)  # no gradient to wait for, so it goes early
    collective("all_to_all", rank)
    if uses_module:
        collective("all_reduce", rank)


def main():
    peer = threading.Thread(target=backward, args=(1, False), name="peer")
    peer.start()
    backward(0, True)
    peer.join()


main()
