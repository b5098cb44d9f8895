/* A web server for the benchmark, which answers each request after a delay. It shares its cores
 * with what is being measured, so it does as little as it can: one thread, and no copies.
 *
 *     slow_server FOLDER MILLISECONDS COMMAND...
 *
 * runs the command with the server's loopback address in BENCH_URL, and then prints what it has
 * served and the CPU time that took. It knows GET, HEAD and Range, and takes paths as they come. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_EVENTS = 256, REQUEST_BYTES = 4096, IDLE_MILLISECONDS = 20 };

typedef struct connection {
    int socket, file; /* `file` is -1 unless a body is being sent. */
    off_t at, end;
    int64_t due;
    struct connection *next;
    bool is_delayed;
    size_t received;
    char request[REQUEST_BYTES];
} connection;

static int folder, poller;
static int64_t delay, requests_answered, bytes_sent;
static connection *oldest, **newest = &oldest; /* Those that wait out their delay. */

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void hang_up(connection *client) {
    if (client->file >= 0) close(client->file);
    close(client->socket);
    free(client);
}

/* Each of these returns false if the connection is over. */

static bool send_body(connection *client) {
    while (client->at < client->end) {
        ssize_t count =
            sendfile(client->socket, client->file, &client->at, (size_t)(client->end - client->at));
        if (count <= 0) return count < 0 && errno == EAGAIN;
        bytes_sent += count;
    }
    close(client->file);
    client->file = -1;
    return true;
}

static bool send_head(const connection *client, const char *head, int flags) {
    return send(client->socket, head, strlen(head), flags) == (ssize_t)strlen(head);
}

static bool answer(connection *client) {
    const char *range = strcasestr(client->request, "\nRange: bytes=");
    char *path = client->request + strcspn(client->request, "/"), head[512], part[128] = "";
    path[strcspn(path, " ?")] = '\0';
    client->received = 0;
    requests_answered++;
    struct stat status;
    int file = openat(folder, path + strspn(path, "/"), O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        if (file >= 0) close(file);
        return send_head(client, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", 0);
    }
    client->file = file;
    client->at = 0;
    client->end = status.st_size;
    if (range) {
        char *dash;
        client->at = strtoll(strchr(range, '=') + 1, &dash, 10);
        off_t last = dash[1] == '\r' ? client->end : strtoll(dash + 1, NULL, 10);
        if (last < client->end) client->end = last + 1;
        snprintf(part, sizeof part, "Content-Range: bytes %jd-%jd/%jd\r\n", (intmax_t)client->at,
                 (intmax_t)client->end - 1, (intmax_t)status.st_size);
    }
    snprintf(head, sizeof head, "HTTP/1.1 %s\r\nETag: \"%jx\"\r\nContent-Length: %jd\r\n%s\r\n",
             range ? "206 Partial Content" : "200 OK", (intmax_t)status.st_mtime,
             (intmax_t)(client->end - client->at), part);
    if (client->request[0] == 'H') client->end = client->at;
    return send_head(client, head, client->at < client->end ? MSG_MORE : 0) && send_body(client);
}

static bool receive(connection *client) {
    ssize_t count = read(client->socket, client->request + client->received,
                         sizeof client->request - 1 - client->received);
    if (count <= 0) return count < 0 && errno == EAGAIN;
    client->received += (size_t)count;
    client->request[client->received] = '\0';
    if (!strstr(client->request, "\r\n\r\n")) return true;
    client->is_delayed = true;
    client->due = now() + delay;
    client->next = NULL;
    *newest = client;
    newest = &client->next;
    return true;
}

static bool attend(connection *client, uint32_t events) {
    if (client->is_delayed) return true;
    if (client->file >= 0 && !send_body(client)) return false;
    return events == EPOLLOUT || receive(client);
}

static void admit(int listener) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the poller keeps each client. */
    for (int socket; (socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
        connection *client = calloc(1, sizeof *client);
        if (!client) abort();
        client->socket = socket;
        client->file = -1;
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        struct epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = client}};
        epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event);
    }
}

static void answer_those_due(void) {
    while (oldest && oldest->due <= now()) {
        connection *client = oldest;
        oldest = client->next;
        if (!oldest) newest = &oldest;
        client->is_delayed = false;
        if (!answer(client)) hang_up(client);
    }
}

static void serve_a_moment(int listener) {
    struct epoll_event events[MOST_EVENTS];
    int64_t milliseconds = oldest ? (oldest->due - now() + 999999) / 1000000 : IDLE_MILLISECONDS;
    int count = epoll_wait(poller, events, MOST_EVENTS, milliseconds > 0 ? (int)milliseconds : 0);
    for (int i = 0; i < count; i++) {
        connection *client = events[i].data.ptr;
        if (!client)
            admit(listener);
        else if (!attend(client, events[i].events))
            hang_up(client);
    }
    answer_those_due();
}

static int listen_on_loopback(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        return -1;
    char url[32];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    setenv("BENCH_URL", url, 1);
    setenv("no_proxy", "127.0.0.1", 1);
    return listener;
}

int main(int count, char **words) {
    if (count < 4) {
        fputs("usage: slow_server FOLDER MILLISECONDS COMMAND...\n", stderr);
        return 2;
    }
    folder = open(words[1], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    delay = strtoll(words[2], NULL, 10) * 1000000;
    poller = epoll_create1(EPOLL_CLOEXEC);
    int listener = listen_on_loopback();
    pid_t child = folder < 0 || poller < 0 || listener < 0 ? -1 : fork();
    if (child == 0) execvp(words[3], words + 3);
    if (child <= 0) {
        perror(child == 0 ? words[3] : "slow_server");
        return child == 0 ? 127 : 1;
    }
    signal(SIGPIPE, SIG_IGN);
    epoll_ctl(poller, EPOLL_CTL_ADD, listener, &(struct epoll_event){.events = EPOLLIN});
    int status = 0;
    while (oldest || waitpid(child, &status, WNOHANG) == 0) serve_a_moment(listener);
    printf("figure served_requests %" PRId64 "\nfigure served_megabytes %.6f\n", requests_answered,
           (double)bytes_sent / 1e6);
    printf("figure server_cpu_seconds %.6f\n", (double)clock() / CLOCKS_PER_SEC);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
