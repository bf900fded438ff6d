import threading

t = threading.Thread(target=lambda: None)
t.setDaemon(True)
t.start()
t.join()
