// Reads what the second copy brings, having waited only for the first. See faulty.cl for the arguments.
kernel void wrong_event(global const int *in, global int *out, local int *room, int n) {
    event_t first = async_work_group_copy(room, in, 32, 0);
    event_t second = async_work_group_copy(room + 32, in, 32, 0);
    wait_group_events(1, &first);
    out[get_global_id(0)] = room[32];
    wait_group_events(1, &second);
}
