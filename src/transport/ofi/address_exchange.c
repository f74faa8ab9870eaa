/* An entry is the address in hexadecimal, the provider and the host, between commas. Launchers
 * differ in the characters that they let through, so the last two are in hexadecimal as well. */
#include "transport/ofi/address_exchange.h"
#include "bootstrap/bootstrap.h"
#include "net/election.h"
#include "transport/ofi/packet.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY_KEY "tutti-fabric-%d"

enum { NAME_BYTES = 64, ENTRY_BYTES = 2 * (PROVIDER_ADDRESS_BYTES + 2 * NAME_BYTES) + 3 };

struct entry {
    unsigned char address[PROVIDER_ADDRESS_BYTES];
    char provider[NAME_BYTES + 1], host[NAME_BYTES + 1];
};

struct published_address published_address;
static atomic_int unanswered;

/* These return where the next field starts. */
static char *encode(char *text, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        text += sprintf(text, "%02x", ((const unsigned char *)data)[i]);
    return stpcpy(text, ",");
}

static const char *decode(const char *text, void *data, size_t capacity)
{
    for (size_t i = 0; i < capacity && text[0] && text[0] != ',' && text[1]; i++, text += 2)
        ((unsigned char *)data)[i] = strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    return text + (*text == ',');
}

/* The secret's entry goes on to say whether rank 0's host has GPUs, unless mpiexec has made it. */
enum { SECRET_ENTRY_BYTES = 2 * (sizeof job_secret + sizeof(bool)) + 3 };

void address_exchange_make_secret(void)
{
    char text[SECRET_ENTRY_BYTES];
    linux_random(&job_secret, sizeof job_secret);
    encode(encode(text, &job_secret, sizeof job_secret), &this_host.has_gpus, sizeof(bool));
    bootstrap_put(REGISTRY_SECRET_KEY, text);
}

void address_exchange_learn_secret(void)
{
    char text[SECRET_ENTRY_BYTES];
    bootstrap_get(0, REGISTRY_SECRET_KEY, text, sizeof text);
    decode(decode(text, &job_secret, sizeof job_secret), &network_joins_gpus, sizeof(bool));
}

void address_exchange_publish(void)
{
    char key[32], text[ENTRY_BYTES + 1];
    const char *host = interface_host_name();
    published_address.length = provider.get_address(published_address.bytes);
    char *end = encode(text, published_address.bytes, published_address.length);
    end = encode(end, provider_traits.name, strnlen(provider_traits.name, NAME_BYTES));
    encode(end, host, strnlen(host, NAME_BYTES));
    snprintf(key, sizeof key, ENTRY_KEY, job.rank);
    bootstrap_put(key, text);
}

static const struct entry *parse(const char *text, struct entry *entry)
{
    memset(entry, 0, sizeof *entry);
    const char *rest = decode(text, entry->address, sizeof entry->address);
    decode(decode(rest, entry->provider, NAME_BYTES), entry->host, NAME_BYTES);
    return entry;
}

static const struct entry *fetch(int rank)
{
    static struct entry entry;
    char key[32], text[ENTRY_BYTES + 1];
    snprintf(key, sizeof key, ENTRY_KEY, rank);
    bootstrap_get(rank, key, text, sizeof text);
    return parse(text, &entry);
}

static const unsigned char *checked_address(const struct entry *entry)
{
    if (strcmp(entry->provider, provider_traits.name) != 0)
        election_die(
            "host %s uses libfabric's provider '%s', but host %s uses '%s'; set FI_PROVIDER "
            "to one that all hosts have",
            interface_host_name(), provider_traits.name, entry->host, entry->provider);
    return entry->address;
}

const unsigned char *address_exchange_fetch(int rank)
{
    return checked_address(fetch(rank));
}

const unsigned char *address_exchange_ask(int rank)
{
    char key[32];
    snprintf(key, sizeof key, ENTRY_KEY, rank);
    if (!bootstrap_look_up(rank, key))
        return address_exchange_fetch(rank);
    unanswered++;
    return NULL;
}

const unsigned char *address_exchange_take_answer(int *rank)
{
    static struct entry entry;
    char text[ENTRY_BYTES + 1];
    if (!unanswered || (*rank = bootstrap_take_found(text, sizeof text)) < 0)
        return NULL;
    unanswered--;
    return checked_address(parse(text, &entry));
}

struct destination address_exchange_add(const unsigned char *address, int rank)
{
    struct destination peer = {0};
    if (!provider.add_address(address, &peer))
        election_die("libfabric's provider '%s' on host %s cannot use the address of rank %d",
                     provider_traits.name, interface_host_name(), rank);
    return peer;
}

const char *address_exchange_host_of(int rank)
{
    return fetch(rank)->host;
}
