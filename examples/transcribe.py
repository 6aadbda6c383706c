"""Transcribes the first 30 seconds of each recording in a folder, with a pretrained Whisper."""

import argparse
from pathlib import Path
from typing import Any

import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

import stoker
from stoker import fn

ENDINGS = {".aac", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}
RATE = 16000


@stoker.pipeline_def
def speech(files: list[str], n_mels: int | None) -> Any:
    """Whisper's features, or with no `n_mels` the samples."""
    data, _ = fn.readers.file(files=files)
    audio, _ = fn.decoders.audio(data, downmix=True, sample_rate=RATE, antialias=True)
    return stoker.audio.whisper_features(audio, n_mels=n_mels) if n_mels else audio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="openai/whisper-tiny", help="its name, or its folder")
    parser.add_argument("--language", default="en")
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--stock", action="store_true", help="use Hugging Face's extractor")
    options = parser.parse_args()
    files = sorted(str(x) for x in options.folder.rglob("*") if x.suffix.lower() in ENDINGS)
    if not files:
        parser.error(f"there are no recordings in {options.folder}")

    processor = WhisperProcessor.from_pretrained(options.model)
    model = WhisperForConditionalGeneration.from_pretrained(options.model).eval()
    n_mels = None if options.stock else model.config.num_mel_bins
    for batch in stoker.Loader(speech(files, n_mels, batch_size=options.batch_size)):
        (features,) = batch
        if options.stock:
            features = processor(list(features), sampling_rate=RATE).input_features
        tokens = model.generate(torch.as_tensor(features), language=options.language)
        texts = processor.batch_decode(tokens, skip_special_tokens=True)
        for index, text in zip(batch.indices, texts, strict=True):
            print(f"{Path(files[index]).relative_to(options.folder)}\t{text.strip()}")


if __name__ == "__main__":
    main()
