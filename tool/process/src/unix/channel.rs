//! A process connects to the tool's socket, and is sent two anonymous files in memory.
//!
//! So nothing depends on room in `/dev/shm`, on the process's user or on its limit of file size, and
//! nothing stays behind. Anyone can reach the socket, so each side shows the other a secret.
//! A process that gives 0 as its number sends a [`Message`] instead.

use super::sharing::nameless_file;
use crate::channel::{Message, SharedWords};
use crate::scratch::Scratch;
use anyhow::{Context, Result};
use memmap2::MmapRaw;
use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, send, sendmsg};
use nix::unistd::Pid;
use std::fs::{self, File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, IoSliceMut, Read};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How long each side waits for the other's next message.
const PATIENCE: Duration = Duration::from_secs(10);
/// In hexadecimal digits. An address is the process's secret and the tool's, followed by the tool's
/// process number, its network namespace and the socket's name, with spaces between those three.
const SECRET_LENGTH: usize = 16;

type Accepted = io::Result<(Peer, SharedWords)>;

/// A process that has connected.
pub struct Peer {
    pub id: u32,
}

impl Peer {
    pub fn is_running(&mut self) -> bool {
        nix::sys::signal::kill(Pid::from_raw(self.id as i32), None) != Err(Errno::ESRCH)
    }
}

pub struct Listener {
    pub address: String,
    server: Arc<Server>,
    messages: Receiver<Message>,
    _folder: Option<Scratch>,
}

struct Server {
    /// The one that a process must show, and the one that the tool answers with.
    secrets: [String; 2],
    block_size: u64,
    common: File,
    accepted: Mutex<Vec<Accepted>>,
    messages: Sender<Message>,
}

/// The addresses at which the tool listens. A process in another network namespace can reach only
/// the socket file, and one in a changed root only Linux's abstract socket.
fn socket_addresses(name: &str) -> impl Iterator<Item = SocketAddr> {
    #[cfg(target_os = "linux")]
    let abstract_name =
        <SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name(name).ok();
    #[cfg(not(target_os = "linux"))]
    let abstract_name = None;
    let file = if name.starts_with('/') { SocketAddr::from_pathname(name).ok() } else { None };
    abstract_name.into_iter().chain(file)
}

/// The number of this process's network namespace, or 0 if the system does not tell.
fn network_namespace() -> String {
    fs::metadata("/proc/self/ns/net").map_or(0, |namespace| namespace.ino()).to_string()
}

fn shared_file(size: u64) -> io::Result<(File, SharedWords)> {
    let file = nameless_file()?;
    file.set_len(size)?;
    let words = SharedWords(MmapRaw::map_raw(&file)?);
    Ok((file, words))
}

impl Listener {
    /// Also gives the common block. A process's own block may be smaller than is asked for.
    pub fn open(own_words: usize, common_words: usize) -> Result<(Self, SharedWords)> {
        let secret = || format!("{:016x}", RandomState::new().hash_one(()));
        let folder = Scratch::inside("/dev/shm".as_ref()).or_else(|_| Scratch::new()).ok();
        let path = folder.as_ref().map(|folder| folder.0.join("socket"));
        let path = path.filter(|path| SocketAddr::from_pathname(path).is_ok());
        let name = path.as_ref().and_then(|path| path.to_str()).map_or_else(secret, Into::into);

        // `ulimit -f` holds for files in memory too.
        let block_size =
            getrlimit(Resource::RLIMIT_FSIZE)?.0.min(8 * own_words as nix::libc::rlim_t) as _;
        let (common, words) =
            shared_file(8 * common_words as u64).context("cannot make shared memory")?;
        let secrets = [secret(), secret()];
        let address =
            format!("{}{} {} {name}", secrets.concat(), std::process::id(), network_namespace());
        let ((sender, messages), accepted) = (mpsc::channel(), Mutex::default());
        let server = Arc::new(Server { secrets, block_size, common, accepted, messages: sender });
        for address in socket_addresses(&name) {
            let socket = UnixListener::bind_addr(&address).context("cannot open a socket")?;
            if let Some((path, folder)) = address.as_pathname().zip(folder.as_ref()) {
                // For a process that has become another user.
                fs::set_permissions(path, Permissions::from_mode(0o666))?;
                fs::set_permissions(&folder.0, Permissions::from_mode(0o711))?;
            }
            let server = server.clone();
            std::thread::Builder::new().spawn(move || server.serve(socket))?;
        }
        Ok((Self { address, server, messages, _folder: folder }, words))
    }

    pub fn next_message(&self, patience: Duration) -> Option<Message> {
        self.messages.recv_timeout(patience).ok()
    }

    /// The processes that have come since the last call, and an error for each that was turned away.
    pub fn accepted(&self) -> Vec<Accepted> {
        std::mem::take(&mut self.server.accepted.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Server {
    fn serve(&self, socket: UnixListener) {
        let accepted = || self.accepted.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            match socket.accept() {
                Ok((stream, _)) => {
                    let Some(peer) = self.greet(&stream) else { continue };
                    // The list is locked before the answer is sent. Otherwise the program could end, and the
                    // tool could finish its report, before this process is on the list.
                    let mut accepted = accepted();
                    accepted.push(self.answer(&stream).map(|words| (peer, words)));
                }
                // Returning closes the socket, so that waiting processes get an error and do not hang.
                Err(error) => return accepted().push(Err(error)),
            }
        }
    }

    /// Exchanges the secrets. `None` if the other side does not know its own, or has only a message.
    fn greet(&self, mut stream: &UnixStream) -> Option<Peer> {
        let (mut secret, mut id) = ([0; SECRET_LENGTH], [0; 4]);
        stream.set_read_timeout(Some(PATIENCE)).ok()?;
        stream.read_exact(&mut secret).ok()?;
        if secret != self.secrets[0].as_bytes() {
            return None;
        }
        stream.read_exact(&mut id).ok()?;
        if id == [0; 4] {
            let (mut line, sender) = (String::new(), Box::new(stream.try_clone().ok()?));
            BufReader::new(stream).read_line(&mut line).ok()?;
            _ = self.messages.send(Message { line, sender });
            return None;
        }
        // In another namespace, the process knows itself by another number than we do.
        #[cfg(target_os = "linux")]
        let id = nix::sys::socket::getsockopt(stream, nix::sys::socket::sockopt::PeerCredentials)
            .map_or(id, |peer| peer.pid().to_ne_bytes());
        Some(Peer { id: u32::from_ne_bytes(id) })
    }

    fn answer(&self, stream: &UnixStream) -> io::Result<SharedWords> {
        let (own, words) = shared_file(self.block_size)?;
        let (secret, files) =
            (IoSlice::new(self.secrets[1].as_bytes()), [own.as_raw_fd(), self.common.as_raw_fd()]);
        let files = ControlMessage::ScmRights(&files);
        sendmsg::<()>(stream.as_raw_fd(), &[secret], &[files], MsgFlags::MSG_NOSIGNAL, None)?;
        // The process confirms that it has mapped them.
        (&mut &*stream).read_exact(&mut [0]).map(|()| words)
    }
}

/// `place` is an address without its secrets.
fn reach_tool(place: &str) -> io::Result<UnixStream> {
    let [tool, namespace, name] = Vec::from_iter(place.splitn(3, ' '))[..] else {
        return Err(ErrorKind::InvalidInput.into());
    };
    // For a sandbox that has a network and a `/dev/shm` of its own.
    let in_tools_root = SocketAddr::from_pathname(format!("/proc/{tool}/root{name}")).ok();
    let mut first_error = None;
    for address in socket_addresses(name).chain(in_tools_root) {
        match UnixStream::connect_addr(&address) {
            Ok(stream) => return Ok(stream),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(match first_error {
        Some(error) if error.kind() != ErrorKind::ConnectionRefused => error,
        // From another namespace, a tool that runs looks like one that has ended.
        _ if network_namespace() != namespace => {
            io::Error::other("the tool cannot be reached from its sandbox")
        }
        _ => ErrorKind::NotFound.into(),
    })
}

/// Gives this process's own block, and the common one. `NotFound` says that the tool has ended.
pub fn connect(address: &str, _own_words: usize) -> io::Result<(SharedWords, SharedWords)> {
    let (secrets, place) =
        address.split_at_checked(2 * SECRET_LENGTH).ok_or(ErrorKind::InvalidInput)?;
    let (ours, tools) = secrets.as_bytes().split_at(SECRET_LENGTH);
    let stream = reach_tool(place)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let greeting = [ours, &std::process::id().to_ne_bytes()].concat();
    send(stream.as_raw_fd(), &greeting, MsgFlags::MSG_NOSIGNAL)?;

    let (secret, files) = receive(&stream)?;
    if secret != tools {
        return Err(ErrorKind::InvalidData.into());
    }
    let [own, common] = <[File; 2]>::try_from(files).or(Err(ErrorKind::InvalidData))?;
    let (own, common) = (MmapRaw::map_raw(&own)?, MmapRaw::map_raw(&common)?);
    // A forked child gets its own.
    #[cfg(target_os = "linux")]
    own.advise(memmap2::Advice::DontFork)?;
    send(stream.as_raw_fd(), &[0], MsgFlags::MSG_NOSIGNAL)?;
    Ok((SharedWords(own), SharedWords(common)))
}

fn receive(stream: &UnixStream) -> io::Result<([u8; SECRET_LENGTH], Vec<File>)> {
    let (mut secret, mut space) = ([0; SECRET_LENGTH], nix::cmsg_space!([RawFd; 2]));
    loop {
        let buffers = &mut [IoSliceMut::new(&mut secret)];
        let flags = MsgFlags::MSG_CMSG_CLOEXEC;
        let descriptors = match recvmsg::<()>(stream.as_raw_fd(), buffers, Some(&mut space), flags)
        {
            Err(Errno::EINTR) => continue,
            message => match message?.cmsgs()?.next() {
                Some(ControlMessageOwned::ScmRights(descriptors)) => descriptors,
                _ => Vec::new(),
            },
        };
        // SAFETY: the kernel has just opened them for us.
        let files =
            descriptors.into_iter().map(|descriptor| unsafe { File::from_raw_fd(descriptor) });
        return Ok((secret, files.collect()));
    }
}
