"""A Chinese font is demanded by .ci/run, which installs one, and by nothing else."""

import os

import pytest


def assert_chinese_font(found, program):
    """Go on if the program has a Chinese font. If not, skip the test, or fail it under .ci/run."""
    message = f"{program} has no Chinese font, such as fonts-noto-cjk"
    if not found and not os.environ.get("RIATA_REQUIRE_CHINESE_FONT"):
        pytest.skip(message)
    assert found, message
