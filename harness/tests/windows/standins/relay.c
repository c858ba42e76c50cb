/* Stands for netsh and PowerShell, which do nothing under Wine: see network_commands.py. */
#include <winsock2.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    WSADATA data;
    char reply[1024] = "";
    WSAStartup(MAKEWORD(2, 2), &data);
    struct sockaddr_in server = {AF_INET, htons(7777), {.s_addr = htonl(INADDR_LOOPBACK)}};
    SOCKET line = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(line, (void *)&server, sizeof server))
        return 2;
    for (int i = 1; i < argc; i++)
        send(line, argv[i], strlen(argv[i]) + 1, 0);
    shutdown(line, SD_SEND);
    recv(line, reply, sizeof reply - 1, 0);
    puts(reply + 1);
    return reply[0] - '0';
}
