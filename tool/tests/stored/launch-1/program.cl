#include "scale.h"

kernel void shade(read_only image2d_t picture, sampler_t sampler, global float *whole,
                  global const float *part, local float *room, int bias) {
    int x = get_global_id(0);
    room[get_local_id(0)] = SCALE * read_imageui(picture, sampler, (int2)(x, 1)).y;
    whole[x] = room[get_local_id(0)] + part[x] + bias;
}
