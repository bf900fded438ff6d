def main(lib):
    assert lib.count() == 1
