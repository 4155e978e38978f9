"""A small local embedding model. It needs the `meaning` extra."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

MODEL_FILE = "onnx/model_quantized.onnx"
MOST_TOKENS = 128
SCALE = 127


class Embedder:
    """Works on a thread of its own, with one core. A vector is stored as one signed byte a dimension."""

    def __init__(self, model: str) -> None:
        """Load a model from a folder, or from Hugging Face by its name. This blocks."""
        self._thread = ThreadPoolExecutor(1, "embedder")
        self._tokenizer = Tokenizer.from_file(_locate(model, "tokenizer.json")).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(_locate(model, MODEL_FILE), options)

    async def embed(self, text: str) -> bytes:
        return await asyncio.wrap_future(self._thread.submit(self._embed, text))

    def _embed(self, text: str) -> bytes:
        tokens = self._tokenizer.encode(
            text[: MOST_TOKENS * 10], padding=None, truncation=Truncation(MOST_TOKENS)
        )
        ids = np.array([tokens.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        vector = self._session.run(None, wanted)[0][0].mean(axis=0)
        return bytes(np.round(vector * SCALE / (np.abs(vector).max() or 1)).astype(np.int8))

    async def cosines(self, query: bytes, vectors: Sequence[bytes]) -> list[float]:
        return await asyncio.wrap_future(self._thread.submit(_cosines, query, vectors))


def _cosines(query: bytes, vectors: Sequence[bytes]) -> list[float]:
    rows = np.frombuffer(b"".join([query, *vectors]), np.int8).reshape(-1, len(query)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1)
    return list(map(float, np.einsum("ij,j->i", rows[1:], rows[0])))


def _locate(model: str, file: str) -> str:
    folder = Path(model).expanduser()
    return str(folder / file) if folder.is_dir() else hf_hub_download(model, file)
