import pytest

from tests.export.engines import ENGINES


@pytest.fixture(params=ENGINES)
def dialect(request):
    return request.param
