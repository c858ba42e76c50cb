/* The network as programs on this machine see it. IPv4 only, as the fabric is. */
#include "agent.h"

#include <ws2tcpip.h>

#include <iphlpapi.h>
#include <string.h>

static void start_winsock(void)
{
    WSADATA data;
    DWORD error = WSAStartup(MAKEWORD(2, 2), &data);
    if (error)
        fail(error);
}

static void give_address(DWORD address)
{
    const char *text = inet_ntoa((struct in_addr){.s_addr = address});
    give(text, strlen(text));
}

static struct sockaddr_in take_address(void)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(take().bytes)};
}

/* A table can grow between asking for its size and asking for it. */
#define FETCH(table, call)                                                                        \
    for (DWORD size = 0, error; (error = (call)); table = allocate(size))                         \
        if (error != ERROR_INSUFFICIENT_BUFFER && error != ERROR_BUFFER_OVERFLOW)                 \
            fail(error);

static void give_socket(const wchar_t *protocol, DWORD address, DWORD port, DWORD pid)
{
    give_text(protocol);
    give_address(address);
    give_number(ntohs(port));
    give_number(pid);
}

/* -> (protocol, address, port, pid)... */
void list_sockets(void)
{
    MIB_TCPTABLE_OWNER_PID *tcp = NULL;
    MIB_UDPTABLE_OWNER_PID *udp = NULL;
    start_winsock();
    FETCH(tcp, GetExtendedTcpTable(tcp, &size, TRUE, AF_INET, TCP_TABLE_OWNER_PID_ALL, 0))
    FETCH(udp, GetExtendedUdpTable(udp, &size, TRUE, AF_INET, UDP_TABLE_OWNER_PID, 0))
    for (MIB_TCPROW_OWNER_PID *row = tcp->table; row < tcp->table + tcp->dwNumEntries; row++)
        if (row->dwState == MIB_TCP_STATE_LISTEN)
            give_socket(L"tcp", row->dwLocalAddr, row->dwLocalPort, row->dwOwningPid);
    for (MIB_UDPROW_OWNER_PID *row = udp->table; row < udp->table + udp->dwNumEntries; row++)
        give_socket(L"udp", row->dwLocalAddr, row->dwLocalPort, row->dwOwningPid);
}

/* -> (index, name, MAC address)... */
void list_interfaces(void)
{
    IP_ADAPTER_ADDRESSES *card = NULL;
    FETCH(card, GetAdaptersAddresses(AF_UNSPEC, 0, NULL, card, &size))
    for (; card; card = card->Next) {
        char mac[3 * MAX_ADAPTER_ADDRESS_LENGTH + 1] = "";
        for (ULONG i = 0; i < card->PhysicalAddressLength; i++)
            wsprintfA(mac + strlen(mac), i ? ":%02x" : "%02x", card->PhysicalAddress[i]);
        give_number(card->IfIndex);
        give_text(card->FriendlyName);
        give(mac, strlen(mac));
    }
}

/* -> (address, index of its interface)... */
void list_addresses(void)
{
    MIB_IPADDRTABLE *all = NULL;
    start_winsock();
    FETCH(all, GetIpAddrTable(all, &size, TRUE))
    for (MIB_IPADDRROW *row = all->table; row < all->table + all->dwNumEntries; row++) {
        give_address(row->dwAddr);
        give_number(row->dwIndex);
    }
}

/* -> (destination, mask, index of its interface)... */
void list_routes(void)
{
    MIB_IPFORWARDTABLE *all = NULL;
    start_winsock();
    FETCH(all, GetIpForwardTable(all, &size, TRUE))
    for (MIB_IPFORWARDROW *row = all->table; row < all->table + all->dwNumEntries; row++) {
        give_address(row->dwForwardDest);
        give_address(row->dwForwardMask);
        give_number(row->dwForwardIfIndex);
    }
}

/* address, port, milliseconds -> 0 or a Winsock error */
void dial(void)
{
    start_winsock();
    struct sockaddr_in peer = take_address();
    peer.sin_port = htons(take_number());
    DWORD wait = take_number();
    SOCKET line = socket(AF_INET, SOCK_STREAM, 0);
    u_long yes = 1;
    must(line != INVALID_SOCKET && !ioctlsocket(line, FIONBIO, &yes));

    /* Windows answers a refusal by dialling again for two seconds, which would look like silence.
     * This is SIO_TCP_INITIAL_RTO with no SYN retransmissions; older systems refuse it. */
    struct {
        USHORT round_trip;
        UCHAR retransmissions;
    } once = {min(wait, 0xFFFE), 0xFE};
    DWORD unused;
    WSAIoctl(line, _WSAIOW(IOC_VENDOR, 17), &once, sizeof once, NULL, 0, &unused, NULL, NULL);

    int outcome = connect(line, (void *)&peer, sizeof peer) ? WSAGetLastError() : 0;
    if (outcome == WSAEWOULDBLOCK) {
        fd_set open = {1, {line}}, failed = open;
        int size = sizeof outcome;
        outcome = WSAETIMEDOUT;
        if (select(0, NULL, &open, &failed, &(TIMEVAL){wait / 1000, wait % 1000 * 1000}) > 0)
            must(!getsockopt(line, SOL_SOCKET, SO_ERROR, (char *)&outcome, &size));
    }
    closesocket(line);
    give_number(outcome);
}

/* name -> address, or nothing */
void resolve_name(void)
{
    ADDRINFOW *found;
    start_winsock();
    if (!GetAddrInfoW(take_text(), NULL, &(ADDRINFOW){.ai_family = AF_INET}, &found)) {
        hold(found, FreeAddrInfoW);
        give_address(((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr);
    }
}

/* address -> name, or nothing */
void resolve_address(void)
{
    wchar_t name[NI_MAXHOST];
    start_winsock();
    struct sockaddr_in address = take_address();
    if (!GetNameInfoW((void *)&address, sizeof address, name, NI_MAXHOST, NULL, 0, NI_NAMEREQD))
        give_text(name);
}
