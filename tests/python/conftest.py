import pytest

import clearwood


@pytest.fixture(params=clearwood.all_estimators(), ids=lambda estimator_class: estimator_class.__name__)
def estimator_class(request):
    """Each class in `all_estimators()`, so a new learner is tested automatically."""
    return request.param
