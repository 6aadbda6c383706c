from harness import Files, case

from stoker import fn, types

FORMATS = Files("formats")


def read(root):
    return fn.readers.file(file_root=root)[0]


@case(*[{"root": FORMATS, "color": name} for name in ["RGB", "BGR"]], compare="exact", iterations=3)
def image(root, color):
    return fn.decoders.image(read(root), output_type=getattr(types, color))


# Not YCbCr, where DALI gives a grey TIFF file a luma of 255.
@case({"root": FORMATS}, iterations=3)
def grey(root):
    return fn.decoders.image(read(root), output_type=types.GRAY)


@case({"root": FORMATS}, compare="exact", iterations=3)
def crop(root):
    return fn.decoders.image_crop(read(root), crop=[33, 21], crop_pos_x=0.7, crop_pos_y=0.3)


@case({"root": FORMATS}, compare="exact", iterations=3)
def peek(root):
    return fn.peek_image_shape(read(root))
