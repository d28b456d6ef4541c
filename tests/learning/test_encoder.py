import numpy as np
import pytest

from care_etl.learning.encoder import Encoder

TEXT = "Mrs. Okonjo, 61, denies chest pain. She takes metformin 500 mg b.i.d. for type 2 diabetes since 3/4/21."


@pytest.mark.parametrize("name", ["identifiers", "concepts"])
@pytest.mark.parametrize("words_at_a_time", [1, 2, 3, 7])
def test_a_notes_states_do_not_depend_on_the_notes_read_before(models, name, words_at_a_time):
    fresh, used = (Encoder(models.files, name, models.lexicon) for _ in range(2))
    words = TEXT.split()
    for first in range(0, len(words), words_at_a_time):
        used(models.document(" ".join(words[first : first + words_at_a_time])))
    assert np.array_equal(fresh(models.document(TEXT)), used(models.document(TEXT)))
