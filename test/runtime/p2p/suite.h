// The point-to-point suite. It expects only what plain MPI does, and runs on plain MPI too.
#ifndef SECMPI_TEST_P2P_SUITE_H
#define SECMPI_TEST_P2P_SUITE_H

#include "support/test.h"

// Each list ends with a case that has no name.
extern const struct test_case mode_cases[], matching_cases[], request_cases[], datatype_cases[],
    error_cases[], progress_cases[], thread_cases[];

#define WORLD MPI_COMM_WORLD

// One size for each way a message can travel: one record, several, or announced and in chunks.
enum { SMALL = 100, MEDIUM = 70001, LARGE = 300007, SIZE_CLASSES = 3 };
static const int size_classes[SIZE_CLASSES] = {SMALL, MEDIUM, LARGE};
#define FOR_EACH_SIZE(bytes)                                                                       \
  for (int size_class = 0, (bytes) = SMALL;                                                        \
       size_class < SIZE_CLASSES && ((bytes) = size_classes[size_class]); size_class++)

enum { TOKEN_TAG = 32000 };

// A buffer of the bytes that `seed` stands for.
char *outgoing(int bytes, uint64_t seed);

// A buffer with a guard behind it.
char *incoming(int capacity);

// Checks that exactly `bytes` were written to such a buffer, and frees it.
#define CHECK_ARRIVED(buffer, bytes, seed) check_arrived(__FILE__, __LINE__, buffer, bytes, seed)
void check_arrived(const char *file, int line, char *buffer, int bytes, uint64_t seed);

#define CHECK_STATUS(status, source, tag, bytes)                                                   \
  check_status(__FILE__, __LINE__, &(status), source, tag, bytes)
void check_status(const char *file, int line, const MPI_Status *status, int source, int tag,
                  int bytes);

// A status in which every field is wrong.
MPI_Status poisoned_status(void);

// Blocking transfers whose contents depend on the tag, checked on arrival.
void send_message(int bytes, int to, int tag, MPI_Comm comm);
void receive_message(int bytes, int from, int tag, MPI_Comm comm);

// Empty messages that order two ranks' steps.
void send_token(int to);
void await_token(int from);

// Makes progress for a while, in which the request must not complete.
void check_stays_pending(MPI_Request *request);

void attach_buffer(int messages, int bytes);
void detach_buffer(void);

#endif
