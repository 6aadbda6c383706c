from harness import Files, case

from stoker import fn

ROUNDINGS = ["start_down_end_up", "start_up_end_down", "all_up", "all_down"]
PAD_MODES = ["constant", "edge", "reflect", "symmetric"]


@case(
    {"file_root": Files("videos"), "sequence_length": 5, "stride": 3},
    {"file_root": Files("videos"), "sequence_length": 4, "stride": 3, "step": 17},
    {"file_root": Files("videos"), "sequence_length": 6, "num_shards": 3, "shard_id": 1},
    *(
        {
            "filenames": Files("videos/a/short.mp4"),
            "sequence_length": 6,
            "stride": 3,
            "pad_mode": mode,
        }
        for mode in PAD_MODES
    ),
    *(
        {"file_list": Files("times.txt"), "sequence_length": 2, "file_list_rounding": rounding}
        for rounding in ROUNDINGS
    ),
    {"file_list": Files("frames.txt"), "sequence_length": 1, "file_list_format": "frames"},
    compare="frames",
    iterations=7,
)
def reader(**arguments):
    extras = {"enable_frame_num": True, "enable_timestamps": True}
    return tuple(fn.experimental.readers.video(device="cpu", **extras, **arguments))


@case(
    *(
        {"path": Files("videos/a/short.mp4"), **choice}
        for choice in [
            {},
            {"stride": 10},
            {"frames": [28, 3, 3, 40], "fill_value": [118, 185, 0]},
            {"start_frame": 25, "end_frame": 33, "pad_mode": "none"},
            *(
                {"start_frame": 20, "sequence_length": 8, "stride": 3, "pad_mode": mode}
                for mode in PAD_MODES
            ),
        ]
    ),
    compare="frames",
)
def decoder(path, **choice):
    clip = fn.experimental.decoders.video(fn.readers.file(files=[path])[0], **choice)
    return fn.reshape(clip, layout="FHWC")  # DALI's has none on the CPU.
