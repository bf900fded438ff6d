"""Two threads each deposit into one account."""

import threading


def after_fee(amount):
    return amount - 1


class Account:
    def __init__(self):
        self.balance = 0

    def deposit(self, amount):
        self.balance += after_fee(amount)


if __name__ == "__main__":
    account = Account()
    threads = [threading.Thread(target=account.deposit, args=(n,)) for n in (11, 21)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert account.balance == 30, account.balance
