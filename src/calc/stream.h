/* The two streams that a program prints to. */
#ifndef TASKFARM_CALC_STREAM_H
#define TASKFARM_CALC_STREAM_H

typedef enum { STREAM_OUT, STREAM_ERR, STREAMS } stream_t;

/* The name of the stream's log file, which is also its word in a rule of `keep`. */
static inline const char *stream_name(stream_t stream) {
    return stream == STREAM_OUT ? "stdout" : "stderr";
}

#endif
