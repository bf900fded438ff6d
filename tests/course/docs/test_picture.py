from tests.course.docs.picture import PICTURE, moving_picture


def test_the_readme_shows_what_the_kit_draws_today():
    is_current = PICTURE.read_text(encoding="utf-8") == moving_picture()
    assert is_current, "Run: python -m tests.course.docs.picture"
