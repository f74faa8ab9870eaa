/* The message sizes, in bytes, at which the library changes protocol. */
#ifndef TUTTI_TEST_SWITCHES_H
#define TUTTI_TEST_SWITCHES_H

enum { KB = 1 << 10, MB = 1 << 20 };

static const int PROTOCOL_SWITCHES[] = {16, 80, 8 * KB, 32 * KB, 64 * KB, 256 * KB, 2 * MB};

#endif
