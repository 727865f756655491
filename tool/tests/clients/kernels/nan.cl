/* Kernels for `check --nan`. Each takes a buffer of 1,024 bytes, which starts as zeros. */

#define I ((int)get_global_id(0))

typedef float real;
typedef struct { float distance; int id; } Hit;

/* Its third launch takes the root of a negative number. */
kernel void root(global float *values) { values[I] += I == 50 ? sqrt(1.5f - values[I]) * 0 + 1 : 1; }

kernel void halve(global float *values) { values[I] /= 2; }

kernel void root_typedef(global real *values) { values[I] = sqrt(49.5f - I); }

kernel void root_bytes(global uchar *values) { ((global float *)values)[I] = sqrt(49.5f - I); }

kernel void finite_hits(global Hit *hits) { hits[I] = (Hit){1 + I, I}; }

/* As a float, INT_MAX is a NaN. */
kernel void missed_hit(global Hit *hits) { hits[I] = (Hit){1 + I, I == 5 ? INT_MAX : I}; }

kernel void root_in_structure(global Hit *hits) { hits[I] = (Hit){sqrt(49.5f - I), INT_MAX}; }

kernel void converted(global int *values) { values[I] = (int)sqrt(49.5f - I); }

kernel void added(global int *values) { values[I] += sqrt(49.5f - I); }
