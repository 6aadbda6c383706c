/* A file behind a buffer, so that storage sees few and large reads. */
#ifndef STK_MEDIA_INPUT_H
#define STK_MEDIA_INPUT_H

#include <stoker/storage.h>

/* It starts as zeros, but for its file. */
typedef struct input {
    const stk_file *file;
    uint8_t *buffer;
    int64_t capacity, start, size;
    int64_t wanted_end; /* how far reading is going to go, if that is known */
    int64_t bytes_read;
} input;

void free_input(const input *in);

/* Gives bytes that lie in the file; they last until the next call. If they have to be read, so is
 * some of what follows: up to `wanted_end`, or else the more the longer reading goes on in
 * order. */
stk_status peek_input(input *in, int64_t offset, int64_t bytes, const uint8_t **data);

#endif
