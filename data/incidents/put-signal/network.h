// What the transport sees of the network. Two peers, PE 0 and PE 1, send only to each other.
enum { FI_EAGAIN = 11 };

typedef enum { NOTHING, SIGNAL, FETCH_ADD, REPLY, ACK, SENT } Kind;
typedef struct { Kind kind; int value; } Op;
typedef struct { Kind kind; Op *op; } Completion; // op: the receive buffer that was filled

void open_network(int send_slots, int recv_buffers); // how many each peer has

// Takes a send slot, or returns -FI_EAGAIN. An ACK lands at once. Anything else lands when the
// peer has a receive buffer. On landing, the peer gets a completion and the sender gets SENT.
int fi_send(int pe, Kind kind, int value);

// The oldest unread completion, or NOTHING.
Completion fi_cq_read(int pe);

// Frees the send slot of a message that has been SENT.
void putToSend(int pe);

// Hands a receive buffer back to the card, which may refill it at once.
void fi_recv(int pe, Op *buffer);

// A thread-safe queue of received operations that wait to be performed.
void putToRecv(int pe, Op *op);
Op *getNextRecv(int pe);
