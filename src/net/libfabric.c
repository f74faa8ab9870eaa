/* Loading libfabric, and choosing among what it offers. */
#include "net/libfabric.h"
#include "base/linux.h"
#include "base/settings.h"
#include "net/election.h"
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY "libfabric.so.1"

struct libfabric libfabric;

static struct fi_info *offers, *adapter_offers[ADAPTER_LIMIT];

/* Links of 100 Gbit/s, or Slingshot's 200. EFA's packets cross a data centre's whole network. */
static const struct fabric_costs infiniband = {1500, 300, 0.08}, omni_path = {1200, 300, 0.08},
                                 slingshot = {2000, 300, 0.04}, aws = {15000, 600, 0.08};

/* The best come first. A fabric's own provider beats verbs, which may be on a management port
 * beside it. "net" is what "tcp" was called while it was being rewritten. */
static const struct provider_kind kinds[] = {
    {"cxi", TIER_HARDWARE, &slingshot, .adapters = ADAPTERS_JOINED, .has_rdma = true},
    {"efa", TIER_HARDWARE, &aws, .adapters = ADAPTERS_JOINED, .registers_itself = true,
     .has_rdma = true},
    {"psm2", TIER_HARDWARE, &omni_path, .signals = false},
    {"opx", TIER_HARDWARE, &omni_path, .signals = false},
    {"verbs;ofi_rxm", TIER_HARDWARE, &infiniband, .signals = true, .adapters = ADAPTERS_BY_IP,
     .has_rdma = true},
    {"psm3", TIER_HARDWARE, &infiniband, .signals = false},
    {"another with an adapter", TIER_HARDWARE, .signals = false},
    {"tcp", TIER_TCP, .uses_sockets = true, .signals = true},
    {"net", TIER_TCP, .uses_sockets = true, .signals = true},
    {"tcp;ofi_rxm", TIER_TCP, .uses_sockets = true, .signals = true},
    {"net;ofi_rxm", TIER_TCP, .uses_sockets = true, .signals = true},
    {"psm3 over sockets", TIER_TCP, .uses_sockets = true},
    {"another", TIER_TCP, .signals = false},
    {"verbs;ofi_rxd", TIER_SLOW, .signals = false},
    {"sockets", TIER_SLOW, .uses_sockets = true, .signals = true},
    {"udp;ofi_rxd", TIER_SLOW, .uses_sockets = true, .signals = true},
};

static const struct provider_kind *kind_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return &kinds[i];
    return NULL;
}

static const struct fi_pci_attr *pci_address_of(const struct fi_info *offer)
{
    const struct fi_bus_attr *bus = offer->nic ? offer->nic->bus_attr : NULL;
    return bus && bus->bus_type == FI_BUS_PCI ? &bus->attr.pci : NULL;
}

const struct provider_kind *libfabric_kind_of(const struct fi_info *offer)
{
    const char *name = offer->fabric_attr->prov_name, *fabric = offer->fabric_attr->name;
    /* psm3 names its fabrics as "RoCE-SUBNET" or "TCP-SUBNET". */
    if (strcmp(name, "psm3") == 0 && (strstr(fabric, "TCP-") || strstr(fabric, "UDP-")))
        name = "psm3 over sockets";
    const struct provider_kind *kind = kind_named(name);
    return kind ? kind : kind_named(pci_address_of(offer) ? "another with an adapter" : "another");
}

/* Some libraries that libfabric links take over signals as they load. */
static void *open_keeping_signals(void)
{
    struct sigaction actions[SIGSYS + 1];
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &actions[number]);
    void *library = dlopen(LIBRARY, RTLD_NOW);
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, &actions[number], NULL);
    return library;
}

static void *find(void *library, const char *name)
{
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        election_die("this job spans hosts, which needs libfabric: %s", dlerror());
    return symbol;
}

static struct fi_info *describe_needs(void)
{
    struct fi_info *needs = libfabric.dupinfo(NULL);
    if (!needs)
        election_die("out of memory");
    /* FI_REMOTE_COMM rules out shared memory, but also the loopback interface, which may be named.
     */
    needs->caps = FI_MSG | FI_TAGGED | (settings.interface ? 0 : FI_REMOTE_COMM);
    needs->ep_attr->type = FI_EP_RDM;
    needs->tx_attr->msg_order = needs->rx_attr->msg_order = FI_ORDER_SAS;
    needs->domain_attr->threading = FI_THREAD_DOMAIN;
    needs->domain_attr->data_progress = FI_PROGRESS_MANUAL; /* our provider thread serves */
    needs->domain_attr->resource_mgmt = FI_RM_ENABLED;
    /* What a provider may ask of us. */
    needs->mode = FI_CONTEXT | FI_CONTEXT2;
    needs->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR;
    return needs;
}

static const struct sockaddr *ip_address_of(const struct fi_info *offer)
{
    bool is_ip = offer->addr_format == FI_SOCKADDR || offer->addr_format == FI_SOCKADDR_IN ||
                 offer->addr_format == FI_SOCKADDR_IN6;
    return is_ip ? offer->src_addr : NULL;
}

static bool suits_setting(const struct fi_info *offer)
{
    if (!settings.interface || strcmp(offer->domain_attr->name, settings.interface) == 0)
        return true;
    const struct sockaddr *address = ip_address_of(offer);
    return address && interface_has_address(settings.interface, address);
}

static const struct fi_link_attr *link_of(const struct fi_info *offer)
{
    static const struct fi_link_attr unknown;
    return offer->nic && offer->nic->link_attr ? offer->nic->link_attr : &unknown;
}

static bool is_eligible(const struct fi_info *offer)
{
    return link_of(offer)->state != FI_LINK_DOWN && suits_setting(offer);
}

static bool suits_route(const struct fi_info *offer, const struct interface *route)
{
    if (!libfabric_kind_of(offer)->uses_sockets)
        return true;
    const struct sockaddr *address = ip_address_of(offer);
    return route && (address ? interface_address_is(route, address)
                             : strcmp(offer->domain_attr->name, route->name) == 0);
}

/* Among equals, libfabric's own order holds. */
static struct fi_info **find_best(const struct interface *route, bool any_route)
{
    struct fi_info **best = NULL;
    for (struct fi_info **offer = &offers; *offer; offer = &(*offer)->next)
        if ((!best || libfabric_kind_of(*offer) < libfabric_kind_of(*best)) &&
            is_eligible(*offer) && (any_route || suits_route(*offer, route)))
            best = offer;
    return best;
}

static struct fi_info *take(struct fi_info **place)
{
    struct fi_info *offer = *place;
    *place = offer->next;
    offer->next = NULL;
    return offer;
}

/* New offers go first, and so hide their provider's others. */
static void add_offers(uint32_t version, const struct fi_info *needs)
{
    struct fi_info *more;
    if (libfabric.getinfo(version, NULL, NULL, 0, needs, &more))
        return;
    struct fi_info *last = more;
    while (last->next)
        last = last->next;
    last->next = offers;
    offers = more;
}

/* Asking all providers for FI_RMA or FI_HMEM would lose those that lack it, and change how TCP is
 * driven. So only the best is asked again. */
static void add_offers_with_rdma(uint32_t version, struct fi_info *needs, bool has_gpus)
{
    struct fi_info **best = find_best(NULL, true);
    if (!settings.rdma || !best || !libfabric_kind_of(*best)->has_rdma)
        return;
    needs->caps |= FI_RMA;
    needs->fabric_attr->prov_name = strdup((*best)->fabric_attr->prov_name);
    add_offers(version, needs);
    if (!has_gpus)
        return;
    needs->caps |= FI_HMEM;
    needs->domain_attr->mr_mode |= FI_MR_HMEM;
    add_offers(version, needs);
}

void libfabric_load(bool has_gpus)
{
    void *library = open_keeping_signals();
    libfabric = (struct libfabric){find(library, "fi_version"), find(library, "fi_getinfo"),
                                   find(library, "fi_dupinfo"), find(library, "fi_freeinfo"),
                                   find(library, "fi_fabric"),  find(library, "fi_strerror")};
    uint32_t version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION);
    if (libfabric.version() < version)
        version = libfabric.version();
    struct fi_info *needs = describe_needs();
    int result = libfabric.getinfo(version, NULL, NULL, 0, needs, &offers);
    add_offers_with_rdma(version, needs, has_gpus);
    libfabric.freeinfo(needs);
    if (result) {
        const char *chosen = getenv("FI_PROVIDER");
        election_die("libfabric has no provider for reliable messages between hosts%s%s (%s); "
                     "'fi_info -t FI_EP_RDM' lists those that it has",
                     chosen ? " with FI_PROVIDER=" : "", chosen ? chosen : "",
                     libfabric.strerror(-result));
    }
    if (find_best(NULL, true))
        return;
    if (!settings.interface)
        election_die("the link of every adapter that libfabric offers on %s is down",
                     interface_host_name());
    election_die("TUTTI_INTERFACE=%s is no interface or domain that libfabric can use on %s; "
                 "'fi_info -t FI_EP_RDM' lists its domains",
                 settings.interface, interface_host_name());
}

bool libfabric_needs_route(void)
{
    struct fi_info **best = find_best(NULL, true);
    return best && libfabric_kind_of(*best)->uses_sockets;
}

/* An adapter has an offer for each of its addresses and protocols. */
static const char *device_of(const struct fi_info *offer)
{
    const struct fi_device_attr *device = offer->nic ? offer->nic->device_attr : NULL;
    return device && device->name ? device->name : offer->domain_attr->name;
}

static int numa_node_of(const struct fi_info *offer)
{
    char folder[256];
    const struct fi_pci_attr *pci = pci_address_of(offer);
    if (pci)
        snprintf(folder, sizeof folder, "/sys/bus/pci/devices/%04x:%02x:%02x.%x", pci->domain_id,
                 pci->bus_id, pci->device_id, pci->function_id);
    else /* older versions of verbs give no PCI address */
        snprintf(folder, sizeof folder, "/sys/class/infiniband/%s/device", device_of(offer));
    return linux_device_node(folder);
}

static bool is_listed(const struct fi_info *offer, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(device_of(adapter_offers[i]), device_of(offer)) == 0)
            return true;
    return false;
}

int libfabric_list_adapters(struct adapter list[ADAPTER_LIMIT])
{
    const struct provider_kind *kind = libfabric_kind_of(*find_best(NULL, true));
    int count = 0;
    for (struct fi_info *offer = offers; offer && count < ADAPTER_LIMIT; offer = offer->next) {
        if (kind->adapters == ADAPTERS_OWN_CHOICE || libfabric_kind_of(offer) != kind ||
            !is_eligible(offer) || is_listed(offer, count))
            continue;
        list[count] = (struct adapter){.speed = (int64_t)link_of(offer)->speed,
                                       .numa_node = numa_node_of(offer)};
        const struct sockaddr *address = ip_address_of(offer);
        if (kind->adapters == ADAPTERS_JOINED ||
            (address && interface_find(address, &list[count].interface)))
            adapter_offers[count++] = offer;
    }
    return count;
}

struct fi_info *libfabric_keep_adapters(uint32_t usable, int first, int rail)
{
    struct fi_info *rail_offer = rail < 0 ? NULL : adapter_offers[rail];
    const struct provider_kind *kind = libfabric_kind_of(adapter_offers[first]);
    for (struct fi_info **place = &offers; *place;) {
        bool is_kept = libfabric_kind_of(*place) != kind;
        for (int i = 0; i < ADAPTER_LIMIT; i++)
            is_kept |= *place == adapter_offers[i] && (usable >> i & 1);
        if (*place == adapter_offers[first] || *place == rail_offer)
            take(place);
        else if (is_kept)
            place = &(*place)->next;
        else
            libfabric.freeinfo(take(place));
    }
    adapter_offers[first]->next = offers;
    offers = adapter_offers[first];
    return rail_offer;
}

struct fi_info *libfabric_next_offer(const struct interface *route)
{
    struct fi_info **best = find_best(route, false);
    return best ? take(best) : NULL;
}
