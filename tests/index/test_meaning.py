from dataclasses import replace

import pytest

from bot.index.scope import IndexScope
from bot.index.store import ChatIndex
from tests.index.chat import found, said

TOPICS = {"?": [0, 0], "dog": [1, 0], "puppy": [1, 0], "invoice": [0, 1], "bill": [0, 1]}


@pytest.fixture
def tiny_model(tmp_path):
    """A model that knows two pairs of synonyms. The imports are here, or every test worker would pay for them."""
    import numpy as np
    import onnx
    from onnx import TensorProto, helper, numpy_helper
    from tokenizers import Tokenizer, models, pre_tokenizers

    from bot.index.embedder import MODEL_FILE

    tokenizer = Tokenizer(models.WordLevel({word: id for id, word in enumerate(TOPICS)}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["hidden"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("hidden", TensorProto.FLOAT, [1, None, 2])],
        [numpy_helper.from_array(np.array([*TOPICS.values()], np.float32), "table")],
    )
    (tmp_path / MODEL_FILE).parent.mkdir()
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, tmp_path / MODEL_FILE)
    return str(tmp_path)


async def test_a_synonym_is_found_in_the_allowed_channels_and_follows_an_edit(index_database, tiny_model):
    index = ChatIndex(index_database, IndexScope(model=tiny_model))
    puppy = said("our puppy")
    await index.put([puppy, said("the bill"), said("a secret puppy", "C2")])
    assert await found(index, "dog") == []

    await index.embedding.load()
    await index.embedding.drop_other_models_vectors(index_database)
    assert await index.embedding.embed_some(index_database)
    assert not await index.embedding.embed_some(index_database)
    assert await found(index, "dog") == ["our puppy"]

    await index.put([replace(puppy, text="our cat")])
    assert await found(index, "dog") == []

    await ChatIndex(index_database, IndexScope(model="another")).embedding.drop_other_models_vectors(
        index_database
    )
    assert await found(index, "invoice") == []
