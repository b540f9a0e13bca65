import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's own metastore, but on loopback only. Its argument is the port. */
public class Metastore {
  public static void main(String[] arguments) throws Exception {
    var handler = HiveMetaStore.newRetryingHMSHandler("tests", new HiveConf(), false);
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
    var options = new TThreadPoolServer.Args(new TServerSocket(address));
    new TThreadPoolServer(options.processor(new ThriftHiveMetastore.Processor<>(handler))).serve();
  }
}
