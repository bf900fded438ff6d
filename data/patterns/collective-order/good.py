import queue
import threading

inboxes = {name: [queue.Queue(), queue.Queue()] for name in ("all_reduce", "all_to_all")}


def collective(name, rank):
    """Returns once the other rank has made the same call."""
    inboxes[name][1 - rank].put(rank)
    inboxes[name][rank].get()


def backward(rank, uses_module):
    collective("all_to_all", rank)
    collective("all_reduce", rank)  # on every rank, with zeros if the module was not used


def main():
    peer = threading.Thread(target=backward, args=(1, False), name="peer")
    peer.start()
    backward(0, True)
    peer.join()


main()
