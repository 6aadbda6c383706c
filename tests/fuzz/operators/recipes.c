#include "recipes.h"

#include "base/arith.h"

#include <fnmatch.h>
#include <stdio.h>

#define PICTURES "HWC|HWC|HWC|HWC|HWC|HWC|HWC|HWC|HW|CHW|FHWC|FHWC|DHWC|FCHW|CDHW|FDHWC|DHW|FHW|W|"
#define IMAGES                                                                                     \
    "a/420.jpg|a/422_restarts.jpg|a/440_restarts.jpg|a/444.jpg|a/grey_noise.jpg|b/turned.jpg|"     \
    "b/palette.png|b/lossy.webp|b/deep_planar_tiles.tif|b/runs.bmp|b/interlaced.gif|b/text.pgm"
#define ARRAYS "n/cube.npy|n/cube.npy|fortran_big_endian.npy|bool.npy|empty.npy|scalar.npy"
#define VIDEOS "videos/s/0.mp4|videos/s/1.mp4|videos/s/2.mp4|videos/s/3.mp4"
#define SOUNDS "pcm.wav|stereo.flac|adpcm.wav|rf64.wav|piped.flac|opus.ogg"
#define LAYOUTS "HWC|CHW||HW|FHWC|FCHW|DHWC|CFHW|WHC|X"
#define TRANSFORMS "23|23|34|F23|12|67"

/* The first that matches counts. */
static const recipe inputs[] = {
    {"decoders.numpy", "0", ARRAYS, 0, 0, FILES},
    {"@(decoders.audio|check_audio)", "0", SOUNDS, 0, 0, FILES},
    {"*video", "0", VIDEOS, 0, 0, FILES},
    {"decoders.number", "0", "number.cls|number.cls|list.txt", 0, 0, FILES},
    {"decoders.@(json|text)", "0", "coco.json|coco.json|number.cls|a/444.jpg", 0, 0, FILES},
    {"@(*decoders.*|*peek_image_shape|check_image|index_image|is_intact_jpeg)", "0", IMAGES, 0, 0,
     FILES},
    {"io.file.read_paired", "0", "a/444.jpg|a/420.jpg", 0, 0, FILES},
    {"io.file.read", "0", "a/444.jpg|list.txt|a|missing|", 0, 0, PATHS},
    {"*slice", "[12]", "2", 0, 0.5, FLOATS},
    {"@(bb_flip|bbox_paste|box_encoder|random_bbox_crop)", "0", "N4", 0, 1, FLOATS | RISING},
    {"@(box_encoder|random_bbox_crop)", "1", "N|N1", 0, 9, INTEGERS},
    {"coord_*", "0", "N2|N2|N3|N1|FN2|2", -1, 1, FLOATS},
    {"@(cutmix|mixup)", "1", "|1", 0, 2, INTEGERS},
    {"split", "1", "|1", 0, 1, INTEGERS},
    {"select", "0", "|1", 0, 1, INTEGERS},
    {"select", "*", "HWC", 0, 255, BYTES},
    {"subscript", "[!0]*", "", -2, 3, INTEGERS},
    {"filter", "1", "33|15|KK|KN|333|K|F33", -1, 1, FLOATS},
    {"@(filter|reductions.*|full_like)", "[12]", "|1", 0, 99, 0},
    {"random_crop_generator", "0", "2|3", 1, 40, INTEGERS},
    {"random.choice", "0", "3|3K||N", 1, 9, 0},
    {"segmentation.select_masks", "0", "1|2|K", 0, 3, INTEGERS},
    {"segmentation.select_masks", "1", "N3", 0, 5, INTEGERS | RISING},
    {"segmentation.select_masks", "2", "62|W2", 0, 1, FLOATS},
    {"segmentation.*", "0", "HW|HW|HW1|DHW|W|FDHW", 0, 3, INTEGERS},
    {"@(audio_resample|speed_perturb)", "0", "L|W|L2|WC|L1", -1, 1, FLOATS},
    {"@(preemphasis_filter|nonsilent_region)", "0", "W|W|L|WC", -1, 1, FLOATS},
    {"spec_augment", "0", "HW|HW|CHW", -9, 9, FLOATS},
    {"add_noise", "0", "W|L|WC", -1, 1, FLOATS},
    {"add_noise", "1", "W|N|N1|NC", -1, 1, FLOATS},
    {"map_levels", "1", "L", 0, 255, BYTES},
    {"@(reshape|reinterpret)", "1", "-1|1,-1|-1,3", 0, 0, INTEGERS | LITERAL},
    {"squeeze", "0", "1WC|H1C|HW1|111|11|1", 0, 255, LABELLED},
    {"@(sequence_rearrange|element_extract)", "0", "FHWC|FHWC|FCHW|FW|F|HWC", 0, 255, LABELLED},
    {"full", "0", "|1|K|K1", 0, 255, 0},
    {"spectrogram", "0", "W|W|W|L|L1|1W|", -1, 1, FLOATS},
    {"@(power_spectrum|mel_filter_bank|to_decibels|mfcc)", "0", "HW|HW|NHW|W|LN", 0, 9, FLOATS},
    {"one_hot", "0", "|1|N|HW", 0, 5, INTEGERS},
    {"transforms.*", "0", TRANSFORMS, -2, 2, FLOATS},
    {"warp_affine", "1", "ST|6|FST", -2, 2, FLOATS},
    {"@(adjust_as_torch|box_blur|look_up_planes|project|sample_grid)", "0", "HW3|HW3|HW1|HWC|FHW3",
     0, 255, LABELLED | BYTES},
    {"@(auto_contrast|color_*|hsv|hue|saturation|enhance|sharpness|jpeg_*|multi_paste)", "0",
     "HW3|HW3|HW3|FHW3|HWC|HWC|FHWC|3HW", 0, 255, LABELLED | BYTES},
    {"@(*resize*|crop_mirror_normalize|equalize|rotate|warp_affine)", "0", PICTURES, 0, 255,
     LABELLED | BYTES},
    {"*", "0", PICTURES, 0, 255, LABELLED},
    {"*", "*", "", 0, 255, TWIN},
};

static const recipe texts[] = {
    {"arithmetic", "expression", "", 0, 0, 0},
    {"subscript", "subscripts",
     ":|0|::-1|1:,::2|...,-1|...,::-1|newaxis(F),...|:,newaxis,1:-1:3|$1|$1:|:$1,::$2|$1:$2:$3|"
     "::$1|::9223372036854775807|-9223372036854775808:|::-9223372036854775808",
     0, 0, 0},
    {"decoders.json", "path", "|images.0.id|images[-1].file_name|annotations.0.segmentation|a[", 0,
     0, 0},
    {"coord_flip", "layout", "xy|yx|xyz|x|", 0, 0, 0},
    {"*", "bbox_layout", "xyXY|xyWH|yxYX|xyzXYZ|", 0, 0, 0},
    {"*", "shape_layout", "WH|HW|WHD|", 0, 0, 0},
    {"crop_mirror_normalize", "output_layout", "HWC|CHW|HWC|FCHW|CFHW|WHC|", 0, 0, 0},
    {"*", "*layout?(s)", LAYOUTS, 0, 0, 0},
    {"*slice", "axis_names", "HW|WH|HW|WC", 0, 0, 0},
    {"*", "axis_name", "C|W|F|H", 0, 0, 0},
    {"*", "*axis_names", "HW|WH|C|W|HWC|F|DHW|", 0, 0, 0},
    {"readers.coco", "file_root", "a", 0, 0, PATHS | ALWAYS},
    {"readers.coco", "annotations_file", "coco.json", 0, 0, PATHS},
    {"readers.coco", "images", "444.jpg|420.jpg,444.jpg", 0, 0, 0},
    {"readers.coco", "*preprocessed_annotations*", "saved", 0, 0, PATHS},
    {"readers.nemo_asr", "manifest_filepaths",
     "speech/train.json|speech/train.json,speech/train.json", 0, 0, PATHS},
    {"readers.nemo_asr", "file_root", "speech", 0, 0, PATHS},
    {"readers.nemo_asr", "m??_duration", "", 0, 0.003, 0},
    {"readers.nemo_asr", "sample_rate", "", 1000, 16000, 0},
    {"readers.sequence", "file_root", "frames|frames|frames|", 0, 0, PATHS},
    {"readers.numpy", "file_root", "n", 0, 0, PATHS},
    {"readers.numpy", "files", ARRAYS, 0, 0, PATHS},
    {"io.file.read_paired", "pattern", "*.jpg|*.jpg|*_mask.png|*|**", 0, 0, 0},
    {"io.file.read_paired", "strip_suffix", "||4", 0, 0, 0},
    {"readers.file", "@(label_texts|class_names)", "0|0,1|0.5|cat,dog", 0, 0, 0},
    {"*video*", "file_root", "videos", 0, 0, PATHS},
    {"*video*", "file_list", "videos/list.txt", 0, 0, PATHS},
    {"*video*", "@(filenames|files)",
     VIDEOS "|videos/s/0.mp4,videos/s/1.mp4|videos/s/0.mp4,list.txt", 0, 0, PATHS},
    {"*video*", "*_filters", "*|*.mp4|[0s]*", 0, 0, 0},
    {"*", "file_root", "|a", 0, 0, PATHS},
    {"readers.numpy", "file_list", "n/list.txt", 0, 0, PATHS},
    {"*", "file_list", "list.txt", 0, 0, PATHS},
    {"*", "files", "a/444.jpg|a/444.jpg,b/text.pgm", 0, 0, PATHS},
    {"*", "*_filter?(s)", "*|*.jpg|*.npy|[a-b]|*.png,?", 0, 0, 0},
    {"readers.tfrecord", "path", "records|records,records", 0, 0, PATHS},
    {"readers.tfrecord", "features", "a,b,c|x,y,z", 0, 0, 0},
    {"readers.webdataset", "paths", "gnu|gnu,pax|{gnu,pax}", 0, 0, PATHS},
    {"readers.webdataset", "ext", "jpg|cls|jpg;png,cls|JPG", 0, 0, 0},
    {"readers.parquet", "paths", "list.txt", 0, 0, PATHS},
    {"*", "columns", "id|blob|id,blob|id.0", 0, 0, 0},
    {"*", "missing_component_behavior", "empty|skip|error", 0, 0, 0},
    /* Text that is not known may be a path, and so must lead into the folder. */
    {"*", "*", "missing|list.txt|a", 0, 0, PATHS},
};

static const recipe numbers[] = {
    {"adjust_as_torch", "kind", "", 0, 5, INTEGERS},
    {"adjust_as_torch", "amount", "", -0.5, 1, FLOATS},
    {"look_up_planes", "tables", "3L|3L|L", 0, 255, 0},
    {"project", "matrix", "8", -1, 1, FLOATS},
    {"project", "size", "2", 1, 40, INTEGERS},
    {"sample_grid", "grid", "HW2|NK2", -2, 2, FLOATS},
    {"sample_grid", "matrix", "23", -2, 2, FLOATS},
    {"@(project|sample_grid)", "fill*", "|3", 0, 255, 0},
    {"spectrogram", "nfft", "", 40, 130, 0},
    {"power_spectrum", "nfft", "", -1, 130, 0},
    {"spectrogram", "window_length", "9|9|9|1|2|16|25|40", 0, 0, LITERAL},
    {"spectrogram", "window_fn", "9", 0, 1, 0},
    {"*", "@(window_step|nfilter|n_mfcc)", "", 1, 40, 0},
    {"mel_filter_bank", "freq_low", "", 0, 1500, 0},
    {"mel_filter_bank", "@(freq_high|sample_rate)", "", 4000, 16000, 0},
    {"mfcc", "dct_type", "", 1, 4, 0},
    {"to_decibels", "cutoff_db", "", -100, 10, 0},
    {"*", "shard_id", "", 0, 1, 0},
    {"*", "num_shards", "", 1, 3, 0},
    {"readers.tfrecord", "dtypes", "0,7,9", 0, 0, LITERAL},
    {"readers.tfrecord", "ranks", "0,1,1", 0, 0, LITERAL},
    {"readers.tfrecord", "shapes", "2,1|-1,-1", 0, 0, LITERAL},
    {"readers.tfrecord", "default_sizes", "1,8,4|1,8,4|1,8,4|-1,-1,-1", 0, 0, LITERAL},
    {"readers.tfrecord", "defaults", "1,2,3,4,5,6,7,8,9,10,11,12,13", 0, 0, LITERAL},
    {"readers.@(arrow|parquet)", "select", "1|3", 0, 9, INTEGERS},
    {"readers.parquet", "memory_bytes", "", 1, 300000, 0},
    {"readers.indexed*", "num_outputs", "", 1, 1, 0},
    {"readers.indexed*", "source", PICTURES, 0, 255, 0},
    {"constant", "value", PICTURES, 0, 255, 0},
    {"*", "@(new_order|element_map)", "1|2|3", 0, 1, INTEGERS},
    {"readers.sequence", "@(sequence_length|step|stride)", "", 1, 2, INTEGERS},
    {"*video*", "@(sequence_length|stride|num_clips)", "", 1, 3, INTEGERS},
    {"*video*", "@(end_frame|fps)", "", 3, 12, 0},
    {"*video*", "@(start_time|times)", "1|K", 0, 1, 0},
    {"*video*", "frames", "1|K|N", 0, 8, INTEGERS},
    {"*video*", "labels", "0|1", 0, 9, INTEGERS},
    {"*video*", "fill_value", "1|1|3", 0, 255, INTEGERS},
    {"decoders.audio", "sample_rate", "", -1000, 20000, 0},
    {"audio_resample", "out_length", "", 0, 600, INTEGERS},
    {"@(audio_resample|speed_perturb)", "quality", "", 0, 100, 0},
    {"audio_resample", "*", "", 0.1, 4, FLOATS},
    {"speed_perturb", "factors", "1|3|K", 0.5, 2, FLOATS},
    {"nonsilent_region", "cutoff_db", "", -20, 0, FLOATS},
    {"spec_augment", "@(max_*_width|length)", "", 0, 30, INTEGERS},
    {"permute_batch", "indices", "1|B", 0, 0, 0},
    {"merge", "index", "|1", 0, 1, INTEGERS},
    {"*", "num_classes", "", 3, 9, 0},
    {"box_encoder", "anchors", "N4|K4|W4", 0, 1, RISING},
    {"*", "@(means|stds)", "4", 0.1, 1, 0},
    {"*", "@(scaling|random_area)", "2", 0.1, 1, RISING},
    {"*", "*aspect_ratio", "2", 0.5, 2, RISING},
    {"random_erase", "@(scale|ratio)", "2", 0.1, 1, RISING},
    {"*paste", "ratio", "", 1, 3, 0},
    {"*", "*num_attempts", "", 1, 9, 0},
    {"*", "order", "0,1,2,3|3,1,0,2|2,3,1,0", 0, 0, LITERAL},
    {"*", "@(quality|hue|threshold)", "|||F", 0, 100, 0},
    {"random.*", "p", "0.25,0.25,0.5|1", 0, 0, LITERAL},
    {"random.*", "range", "2", -9, 9, RISING},
    {"*", "@(values|keys|classes|class_weights|thresholds)", "K", 0, 3, RISING},
    {"*", "@(window_size|smoothing_size)", "3|5|7|3|1|3,5|23|9", 0, 0, INTEGERS | LITERAL},
    {"*", "sigma", "|S|F", 0.1, 4, FLOATS},
    {"filter", "anchor", "|S", -1, 1, INTEGERS},
    {"multi_paste", "in_ids", "I", 0, 0, 0},
    {"multi_paste", "*_rel", "I2|I2|I2|FI2", 0, 0.5, FLOATS},
    {"multi_paste", "@(*_anchors|shapes)", "I2|I2|I2|FI2", 0, 5, INTEGERS},
    {"erase", "@(anchor|shape)", "KS", 0, 9, 0},
    {"affine_matrix", "scale", "", 0.5, 2, FLOATS},
    {"@(rotate|warp_affine)", "fill_value", "", 0, 255, 0},
    {"random_resized_crop", "size", "2|1", 1, 70, 0},
    {"random_crop", "size", "1|2", 1, 9, 0},
    {"*resize*", "roi_@(start|end)", "S", -1, 12, 0},
    {"roi_random_crop", "roi_start", "R", 0, 2, 0},
    {"roi_random_crop", "roi_shape", "R", 0, 2, 0},
    {"roi_random_crop", "*", "R", 1, 3, 0},
    {"@(reshape|reinterpret)", "shape", "-1|1,-1|-1,3|2,-1,1", 0, 0, LITERAL},
    {"@(reshape|reinterpret)", "rel_shape", "1,1,1|1,-1|0.5,2,1|-1", 0, 0, LITERAL},
    {"*", "@(perm|src_dims)", "R", 0, 0, AXES},
    {"@(squeeze|expand_dims)", "axes", "1|1|2", 0, 0, AXES},
    {"*", "?(roi_)axes", "2|2|2|1|R", 0, 0, AXES},
    {"@(rotate|transforms.*)", "axis", "3", -1, 1, FLOATS},
    {"*", "axis", "", -1, 2, 0},
    {"*", "angle", "0|90|-90|180|30|-47.5|0.1|45|-1|400", 0, 0, FLOATS | LITERAL},
    {"*", "matrix", "ST|6|FST", -2, 2, FLOATS},
    {"*", "MT", TRANSFORMS, -2, 2, FLOATS},
    {"*", "M", "22|33||F22|62", -2, 2, FLOATS},
    {"@(transforms.*|affine_matrix|rotate|coord_transform)",
     "@(center|T|translate|offset|sc*|sh*|*_*|angles)", "2|2|2||3|F2|32", 0.1, 4, FLOATS},
    {"@(random.*|zeros|ones|full)", "shape", "1|2|3|0", 1, 9, 0},
    {"pad", "@(shape|align)", "1|R|2", 1, 40, 0},
    {"*", "padding", "1|2|4", -2, 9, 0},
    {"@(resize|*resize_crop_mirror)", "size", "S|S|1", 1, 70, 0},
    {"*", "@(size|max_size|output_size|input_shape)", "S", 1, 40, 0},
    {"*", "@(resize_?|resize_*er|min_canvas_size|tile)", "", 1, 70, 0},
    {"*", "@(crop|crop_shape)", "S", 1, 12, 0},
    {"*", "crop_?", "", 1, 12, 0},
    {"*", "rel_*start", "2|2|2|1|R", 0, 0.5, 0},
    {"*", "rel_*", "2|2|2|1|R", 0.3, 0.7, 0},
    {"*", "?(roi_)start", "2|2|2|1|R", -1, 4, 0},
    {"*", "?(roi_)@(end|shape)", "2|2|2|1|R", 1, 12, 0},
    {"*", "@(fill_value?(s)|mean|std|stddev)", "||C", 1, 255, 0},
    {"*", "*", "", 0, 3, 0},
};

static const char *const ways[][2] = {
    {"*resize?(_crop_mirror)",
     "size|size,mode|size,mode,max_size|resize_shorter|resize_shorter,max_size|resize_longer|"
     "resize_x|resize_y,max_size|resize_x,resize_y|resize_x,resize_y,mode|resize_x,resize_z"},
    {"*resize?(_crop_mirror)", "||roi_start,roi_end|roi_start,roi_end,roi_relative"},
    {"*resize*", "|interp_type|interp_type,compat|compat|min_filter|min_filter,mag_filter"},
    {"@(crop*|*_crop?(_mirror))", "|crop|crop|crop_h,crop_w|crop_h,crop_w,crop_d"},
    {"*slice", "start,end|start,shape|rel_start,rel_shape|rel_start,rel_end|rel_start,shape|start|"
               "rel_end|1,2|1,2,normalized_anchor,normalized_shape"},
    {"squeeze", "axes|axis_names"},
    {"!(squeeze)", "||axes|axis_names"},
    {"cat", "|axis|axis_name"},
    {"@(cutmix|mixup|one_hot)", "num_classes"},
    {"random_bbox_crop", "|scaling|aspect_ratio|scaling,aspect_ratio,input_shape|"
                         "crop_shape,input_shape,allow_no_crop|allow_no_crop"},
    {"random_bbox_crop", "||ltrb|bbox_layout"},
    {"roi_random_crop", "roi_end|roi_shape"},
    {"roi_random_crop", "|0|in_shape"},
    {"gaussian_blur", "sigma|window_size|sigma,window_size"},
    {"laplacian", "|scale|normalized_kernel"},
    {"erase", "anchor,shape"},
    {"erase", "|normalized|normalized_anchor|normalized_shape"},
    {"multi_paste", "|in_ids,output_size|1|1,output_size"},
    {"multi_paste", "|in_anchors|in_anchors_rel"},
    {"multi_paste", "|shapes|shapes_rel"},
    {"multi_paste", "|out_anchors|out_anchors_rel"},
    {"@(pad_image|random_crop)", "padding"},
    {"random.@(beta|coin_flip|normal|uniform)", "|0|shape|shape"},
    {"random.uniform", "|range|values"},
    {"@(reshape|reinterpret)", "shape|shape|rel_shape|1|src_dims|src_dims,rel_shape|layout|dtype"},
    {"spec_augment", "|fill_value|fill_with_mean"},
    {"lookup_table", "keys,values"},
    {"audio_resample", "in_rate,out_rate|scale|out_length"},
    {"spectrogram", "|window_length|window_length,nfft|window_length,nfft,window_fn"},
    {"coord_transform", "M|T|M,T|MT"},
    {"transforms.shear", "shear|angles"},
    {"rotate", "|size|keep_size|compat|compat,center|compat,keep_size|axis"},
    {"warp_affine", "matrix|matrix|1"},
    {"@(*resize*|rotate|warp_affine|crop_mirror_normalize)", "|||dtype"},
    {"readers.coco", "annotations_file|annotations_file,images|preprocessed_annotations|"
                     "annotations_file,save_preprocessed_annotations,"
                     "save_preprocessed_annotations_dir"},
    {"readers.coco", "|polygon_masks|masks|pixelwise_masks"},
    {"readers.file", "file_root|file_root,file_filters|file_root,flat|file_root,dir_filters|"
                     "file_list|files|files,labels|file_list,label_kind|files,label_texts,label_"
                     "kind|file_list,label_kind,class_names"},
    {"readers.numpy", "file_root|file_root,file_filter|files|files|file_list"},
    {"readers.numpy", "|roi_start,roi_end|roi_start,roi_shape|rel_roi_start,rel_roi_end|"
                      "rel_roi_start,rel_roi_shape"},
    {"readers.tfrecord", "shapes,defaults|shapes,defaults|shapes|shapes,index_path"},
    {"readers.@(tfrecord|webdataset)", "|||manifest"},
    {"*readers.video*", "file_root|file_root|file_root,file_filters,dir_filters|file_root,flat|"
                        "file_list|file_list|file_list,label_kind,class_names|filenames|filenames|"
                        "filenames,labels|filenames,label_texts"},
    {"check_*_files", "file_root|file_list|files"},
    {"*video*", "|||||dtype|dtype|normalized,dtype|channels"},
    {"decoders.video", "|frames|times|stride,start_frame,end_frame|fps,start_time,end_time|"
                       "sequence_length,stride,start_frame|sequence_length,sampling,num_clips|"
                       "sequence_length,sampling,fps,end_time"},
    {"readers.video_clips", "frames|times|sequence_length,fps,start_time,end_time|"
                            "sequence_length,stride,start_frame,end_frame|sequence_length,sampling|"
                            "sequence_length,sampling,num_clips"},
    {"*video*",
     "|||enable_audio|enable_audio|enable_audio,sample_rate,audio_channels,missing_audio"},
    {"readers.*", "||num_shards|num_shards,shard_id"},
};

const char *ways_of(const stk_op *op, int set)
{
    for (size_t i = 0; i < STK_COUNT(ways); i++)
        if (fnmatch(ways[i][0], op->name, FNM_EXTMATCH) == 0 && set-- == 0)
            return ways[i][1];
    return NULL;
}

static const recipe *find(const recipe *table, const stk_op *op, const char *name)
{
    while (fnmatch(table->name, name, FNM_EXTMATCH) || fnmatch(table->op, op->name, FNM_EXTMATCH))
        table++;
    return table;
}

const recipe *recipe_for_input(const stk_op *op, int input)
{
    char name[16];

    snprintf(name, sizeof name, "%d", input);
    return find(inputs, op, name);
}

const recipe *recipe_for_param(const stk_op *op, const stk_param *param)
{
    const bool is_text = param->kind == STK_PARAM_STRING || param->kind == STK_PARAM_STRINGS;

    return find(is_text ? texts : numbers, op, param->name);
}
