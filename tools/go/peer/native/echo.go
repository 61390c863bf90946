package main

import (
	"bytes"
	"fmt"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// echoServer takes a limit on streams, a window in bytes, and the milliseconds after which it sends GOAWAY (0: never).
// The call /ID/COPIES-DETAILS-DELAY waits DELAY milliseconds and sends its message back COPIES times. If DETAILS is not 0,
// it then fails with that many bytes in the trailer. A second call with one ID fails, since a client must not repeat one.
func echoServer(args []string) *grpc.Server {
	number := func(index int) int { return must(strconv.Atoi(args[index])) }
	var seen sync.Map
	answer := func(_ any, stream grpc.ServerStream) error {
		var id, copies, details, delay int
		path, _ := grpc.MethodFromServerStream(stream)
		must(fmt.Sscanf(path, "/%d/%d-%d-%d", &id, &copies, &details, &delay))
		if _, repeated := seen.LoadOrStore(id, true); repeated {
			return status.Error(codes.AlreadyExists, "the call was repeated")
		}
		message := &wrapperspb.BytesValue{}
		if err := stream.RecvMsg(message); err != nil {
			return err
		}
		time.Sleep(time.Duration(delay) * time.Millisecond)
		for range copies {
			if err := stream.SendMsg(message); err != nil {
				return err
			}
		}
		if details == 0 {
			return nil
		}
		detail := wrapperspb.Bytes(bytes.Repeat([]byte{byte(id)}, details))
		return must(status.Newf(codes.Unknown, "call %d: 100%% naïve", id).WithDetails(detail)).Err()
	}
	return grpc.NewServer(
		grpc.UnknownServiceHandler(answer),
		grpc.MaxRecvMsgSize(1<<30),
		grpc.MaxConcurrentStreams(uint32(number(0))),
		grpc.InitialWindowSize(int32(number(1))),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: time.Duration(number(2)) * time.Millisecond}),
	)
}
