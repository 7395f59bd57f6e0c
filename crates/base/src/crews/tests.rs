use std::io::{Read, Write};
use std::net::Shutdown;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Barrier};

use super::{Crews, Guest};
use crate::wait::{self, WaitEvent};

const ECHO: u8 = 0;
/// Meets the other guests at the barrier, in a wait that is reported or in one that looks like computing.
const WAIT: u8 = 1;
const COMPUTE: u8 = 2;

struct Echo {
    socket: UnixStream,
    barrier: Arc<Barrier>,
}

impl AsFd for Echo {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Guest for Echo {
    fn take_turn(&mut self) -> ControlFlow<()> {
        let mut requests = [0; 16];
        let count = match self.socket.read(&mut requests) {
            Ok(0) => return ControlFlow::Break(()),
            read => read.unwrap_or(0),
        };
        for &request in &requests[..count] {
            let _shown = (request == WAIT).then(|| wait::report(WaitEvent::PgSleep));
            if request != ECHO {
                self.barrier.wait();
            }
            self.socket.write_all(&[request]).unwrap();
        }
        ControlFlow::Continue(())
    }
}

fn connect(cores: usize, count: usize) -> Vec<UnixStream> {
    let (crews, barrier) = (Crews::start(cores).unwrap(), Arc::new(Barrier::new(count)));
    let connect = |_| {
        let (client, socket) = UnixStream::pair().unwrap();
        socket.set_nonblocking(true).unwrap();
        crews.serve(Box::new(Echo { socket, barrier: barrier.clone() })).unwrap();
        client
    };
    (0..count).map(connect).collect()
}

fn expect(mut client: &UnixStream, expected: u8) {
    let mut reply = [!expected];
    client.read_exact(&mut reply).unwrap();
    assert_eq!(reply, [expected]);
}

#[test]
fn every_message_gets_its_turn() {
    for cores in [1, 3, 20] {
        std::thread::scope(|scope| {
            for mut client in connect(cores, 8) {
                scope.spawn(move || {
                    for _ in 0..300 {
                        client.write_all(&[ECHO]).unwrap();
                        expect(&client, ECHO);
                    }
                });
            }
        });
    }
}

#[test]
fn turns_that_wait_or_run_long_hold_up_no_other() {
    let clients = connect(1, 10);
    for request in [WAIT, COMPUTE, COMPUTE, WAIT] {
        clients.iter().for_each(|mut client| client.write_all(&[request]).unwrap());
        clients.iter().for_each(|client| expect(client, request));
    }
}

#[test]
fn a_guest_that_hangs_up_is_answered_and_dropped() {
    for mut client in connect(2, 20) {
        client.write_all(&[ECHO; 40]).unwrap();
        client.shutdown(Shutdown::Write).unwrap();
        let mut replies = Vec::new();
        client.read_to_end(&mut replies).unwrap();
        assert_eq!(replies, [ECHO; 40]);
    }
}
